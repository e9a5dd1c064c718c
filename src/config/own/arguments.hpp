#pragma once

#include "config/own/draft.hpp"

namespace gpumem::own {

// Converts a launch's values to the types that its kernel takes. Throws InputError, with the kernel's
// signature.
std::vector<Argument> arguments_for(const CompiledKernel& kernel, const DraftLaunch& launch,
                                    const Point& point, std::span<const Buffer> buffers);

}  // namespace gpumem::own

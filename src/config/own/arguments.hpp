#pragma once

#include <span>
#include <vector>

#include "experiment/experiment.hpp"
#include "compile/source.hpp"
#include "config/own/point.hpp"

namespace gpumem::own {

// Converts a config's `args` to the types that `kernel` takes. With no signature yet, it only checks that
// each names a buffer or has a value, and gives nothing.
std::vector<Argument> read_arguments(const ConfigNode& args, const Point& point,
                                     std::span<const Buffer> buffers, const std::string& kernel,
                                     const CompiledKernel* signature);

}  // namespace gpumem::own

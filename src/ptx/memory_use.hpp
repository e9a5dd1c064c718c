#pragma once

#include "experiment/memory_use.hpp"
#include "ptx/syntax.hpp"

namespace gpumem::ptx {

// Follows each pointer from a parameter or a variable to the accesses that use it. A pointer that is stored
// or passed to a function may be used in any way. Throws as parse_body() does.
MemoryUse memory_use_of(const Module& module, const Function& kernel);

}  // namespace gpumem::ptx

#pragma once

// The file that nvcc is given in place of a user's, and what is read back from its PTX.
//
// nvcc hands its arguments on to other programs through a shell. So paths, defines and kernel names reach it
// only inside this file, and flags only if a shell has nothing to interpret in them.

#include <string>
#include <string_view>

#include "compile/nvcc.hpp"
#include "util/units.hpp"

namespace gpumem {

constexpr uint64_t kLargestModule = 256 * kMiB;

// Throws InputError for text that cannot be passed on safely.
void check_source(const Source& source);

bool is_ptx(const Source& source);

// With no kernels, the unit shows whether the user's file compiles at all.
std::string unit_text(const Source& source);

// `output` is empty for a .ptx source. Throws InputError for a kernel that does not exist.
Compiled read_unit(const Source& source, const ModulePtr& module, const NvccOutput& output);

}  // namespace gpumem

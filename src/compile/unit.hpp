#pragma once

// The file that nvcc is given in place of a user's, and what is read back from its PTX.
//
// nvcc hands its arguments on to other programs through a shell. So paths, defines and kernel names reach it
// only inside this file, and flags only if a shell has nothing to interpret in them.

#include <string>
#include <string_view>

#include "compile/source.hpp"

namespace gpumem {

// Throws InputError for text that cannot be passed on safely.
void check_source(const Source& source);

bool is_ptx(const Source& source);

// With no kernels, the unit shows whether the user's file compiles at all.
std::string unit_text(const Source& source);

// `log` is what ptxas -v printed. Throws InputError for a kernel that does not exist.
Compiled read_unit(const Source& source, const ModulePtr& module, std::string_view log);

// PTX leaves out an initialiser of zeros, but the device code that nvcc's front end writes still has it.
void find_zero_initialisers(Compiled& compiled, std::string_view device_code);

}  // namespace gpumem

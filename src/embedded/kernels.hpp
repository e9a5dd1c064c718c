#pragma once

// The device code that the build puts into the program. See cmake/Kernels.cmake.

#include <map>
#include <string>
#include <string_view>

#include "experiment/module.hpp"

namespace gpumem {

// The files of kernels/ by relative path, and NAME.ptx and NAME.fatbin for each NAME.cu.
using EmbeddedFiles = std::map<std::string_view, std::string_view>;
const EmbeddedFiles& embedded_kernels();

// The module that the build made of NAME.cu.
ModulePtr embedded_module(const std::string& name, const EmbeddedFiles& files = embedded_kernels());

}  // namespace gpumem

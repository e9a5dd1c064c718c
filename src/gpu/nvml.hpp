#pragma once

// What only NVML knows. It is optional: without it these answers are empty.

#include <string>

#include "executor/executor.hpp"

namespace gpumem::gpu {

std::string driver_version();
Clocks read_clocks(const std::string& uuid);

}  // namespace gpumem::gpu

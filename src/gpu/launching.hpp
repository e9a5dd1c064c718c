#pragma once

// A launch's shape and attributes, as the driver takes them.

#include "experiment/device.hpp"
#include "experiment/launch.hpp"
#include "gpu/driver.hpp"
#include "results/metrics.hpp"

namespace gpumem::gpu {

// Allows the kernel what the launch asks for, and gives its resources. Throws Unsupported past the card's
// limits.
Figures ready_kernel(CUfunction kernel, const Launch& launch, const Device& device);

void launch_kernel(CUfunction kernel, const Launch& launch, std::vector<std::string> arguments,
                   CUstream stream);

}  // namespace gpumem::gpu

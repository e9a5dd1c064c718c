#pragma once

// All that the rest of gpumem sees of CUDA. These initialise it, and throw NoGpuError where they cannot.

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "executor/executor.hpp"

namespace gpumem::gpu {

std::vector<Device> devices();

// Throws InputError if there are cards, but none of this index.
std::unique_ptr<Executor> open(int index, const std::function<void(const std::string&)>& warn);

// Whether Nsight Compute or Compute Sanitizer started this process. They slow launches a thousandfold.
bool is_instrumented();

}  // namespace gpumem::gpu

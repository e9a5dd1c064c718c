#pragma once

#include <optional>

#include "experiment/device.hpp"
#include "experiment/launch.hpp"

namespace gpumem {

// Chooses among the kernels of kernels/transpose/ by shape, and sizes the launch. Gives nothing for a
// matrix so small that latency decides, where the plain padded tile is the quickest.
std::optional<Launch> tuned_transpose(BufferId out, BufferId in, uint64_t rows, uint64_t cols,
                                      uint64_t element_bytes, const Device& device);

}  // namespace gpumem

#pragma once

#include "core/launch.hpp"

namespace gpumem {

// Chooses among the kernels of kernels/transpose/ by shape, and sizes the launch.
Launch tuned_transpose(BufferId out, BufferId in, uint64_t rows, uint64_t cols, uint64_t element_bytes);

}  // namespace gpumem

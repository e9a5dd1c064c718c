#pragma once

#include "experiment/elements.hpp"

namespace coalescing {

constexpr int kThreads = 256;
constexpr int kInFlight = 8;  // requests of each warp

// The way through a buffer: one warp's request, repeated at a fixed step or else at random.
// The host predicts sectors from the same function that the kernels take addresses from.
struct Walk {
  int32_t offset[32];  // in bytes; negative where the lane is off
  uint64_t step;
  uint64_t requests;
  uint64_t random_among;  // this many elements, if not zero

  GPUMEM_ANYWHERE uint64_t random_element(uint64_t request, uint32_t lane) const {
    return static_cast<uint64_t>(
        static_cast<__uint128_t>(gpumem::hash(0, request * 32 + lane)) * random_among >> 64);
  }
};

}  // namespace coalescing

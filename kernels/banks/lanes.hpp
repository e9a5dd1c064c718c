#pragma once

#include <cstdint>

namespace banks {

constexpr int kThreads = 1024;  // 32 warps keep the banks busy, whatever one request's latency
constexpr int kUnroll = 16;

// One warp's request, which every warp of the block repeats.
struct Lanes {
  int32_t offset[32];  // in bytes; negative where the lane is off
  uint32_t words;      // of shared memory that the offsets fall in
  uint32_t requests;   // of each warp: a multiple of kUnroll
  uint32_t zero;       // added to an address, so that the assembler cannot know it to be the same again
};

}  // namespace banks

#pragma once

#include <cstdint>

namespace banks {

constexpr int kThreads = 1024;  // 32 warps keep the banks busy, whatever one request's latency
constexpr int kUnroll = 16;
constexpr uint32_t kConstantWords = 16384;  // all that a module can have

// One warp's request, which every warp of the block repeats.
struct Lanes {
  int32_t offset[32];   // in bytes; negative where the lane is off
  uint32_t source[32];  // of a cp.async: its offsets in global memory
  uint32_t words;       // of shared memory that the offsets fall in
  uint32_t requests;    // of each warp: a multiple of kUnroll
  uint32_t zero;        // added to an address, so that the assembler cannot know it to be the same again
};

}  // namespace banks

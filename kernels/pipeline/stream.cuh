#pragma once

// What all the pipelines share: which tiles a block takes, and what it computes from one.

#include <cstdint>

#include "pipeline/tiles.hpp"

namespace pipeline {

constexpr int kPerThread = kTileVectors / kThreads;

using Tile = float4[kTileVectors];

// The vectors that a thread brings in, and those that it computes with. Another warp brought the latter, as
// in any kernel that needs shared memory, so each tile needs a barrier.
__device__ inline int loaded_slot(int k) { return k * kThreads + static_cast<int>(threadIdx.x); }
__device__ inline int computed_slot(int k) { return loaded_slot(k) ^ (kThreads / 2); }

// A cursor over a block's tiles. The blocks take turns, so that together they read the input in order.
// Whatever lies past its end counts as zeros.
class Tiles {
 public:
  __device__ Tiles(const float4* in, int64_t vectors)
      : count(tiles_with(0, vectors)), start(in + int64_t{blockIdx.x} * kTileVectors) {
#pragma unroll
    for (int k = 0; k < kPerThread; ++k) count_with_[k] = tiles_with(loaded_slot(k), vectors);
  }

  __device__ bool has(int k) const { return index < count_with_[k]; }
  __device__ const float4* vector(int k) const { return start + loaded_slot(k); }

  __device__ void advance() {
    ++index;
    start += gridDim.x * kTileVectors;
  }

  const int count;
  int index = 0;
  const float4* start;

 private:
  static __device__ int tiles_with(int slot, int64_t vectors) {
    const auto all = static_cast<unsigned>((vectors - slot + kTileVectors - 1) / kTileVectors);
    return static_cast<int>((all + gridDim.x - 1 - blockIdx.x) / gridDim.x);
  }

  int count_with_[kPerThread];
};

__device__ inline float step(float value) { return fmaf(value, 0.999F, 0.001F); }

// Takes each of this thread's words through `fmas` multiply-adds, side by side, and sums the results' bits.
// `meanwhile` runs while the words are on their way from shared memory.
template <class Meanwhile>
__device__ uint32_t compute(const Tile& tile, int fmas, Meanwhile meanwhile) {
  float4 vectors[kPerThread];
#pragma unroll
  for (int k = 0; k < kPerThread; ++k) vectors[k] = tile[computed_slot(k)];
  meanwhile();
#pragma unroll 1
  for (int left = fmas; left > 0; left -= kFmasAtOnce) {
#pragma unroll
    for (int i = 0; i < kFmasAtOnce; ++i) {
#pragma unroll
      for (float4& v : vectors) v = {step(v.x), step(v.y), step(v.z), step(v.w)};
    }
  }
  uint32_t sum = 0;
#pragma unroll
  for (const float4& v : vectors) {
    sum += __float_as_uint(v.x) + __float_as_uint(v.y) + __float_as_uint(v.z) + __float_as_uint(v.w);
  }
  return sum;
}

__device__ inline uint32_t compute(const Tile& tile, int fmas) {
  return compute(tile, fmas, [] {});
}

}  // namespace pipeline

// Does loading the next tile overlap computing this one? Each block streams tiles through shared memory and
// leaves a checksum for each thread. The kernels differ only in how far ahead they load, and by what means.

#include "async_copy.cuh"
#include "instantiate.cuh"
#include "pipeline/bulk_copy.cuh"
#include "pipeline/stream.cuh"
#include "ring.cuh"

namespace pipeline {

extern __shared__ __align__(128) Tile stages[];

// A thread's part of a tile, on its way from global to shared memory.
struct Registers {
  __device__ void load(Tiles& tiles) {
#pragma unroll
    for (int k = 0; k < kPerThread; ++k) vectors[k] = tiles.has(k) ? __ldg(tiles.vector(k)) : float4{};
    tiles.advance();
  }

  __device__ void store(Tile& tile) const {
#pragma unroll
    for (int k = 0; k < kPerThread; ++k) tile[loaded_slot(k)] = vectors[k];
  }

  float4 vectors[kPerThread];
};

__device__ inline void leave(uint32_t* sums, uint32_t sum) {
  sums[blockIdx.x * kThreads + threadIdx.x] = sum;
}

// Load, wait, compute, wait. Only other blocks of the SM can fill the waits.
__global__ void __launch_bounds__(kThreads)
    synchronous(uint32_t* sums, const float4* in, int64_t vectors, int fmas) {
  Tiles tiles(in, vectors);
  Registers next;
  uint32_t sum = 0;
  for (int i = 0; i < tiles.count; ++i) {
    next.load(tiles);
    next.store(stages[0]);
    __syncthreads();
    sum += compute(stages[0], fmas);
    __syncthreads();
  }
  leave(sums, sum);
}

// A load does not stall its thread; using the value does. So the next tile's loads go out before the
// arithmetic and are stored after it, into the other buffer.
__global__ void __launch_bounds__(kThreads)
    ping_pong(uint32_t* sums, const float4* in, int64_t vectors, int fmas) {
  Tiles tiles(in, vectors);
  Registers next;
  next.load(tiles);
  uint32_t sum = 0;
  go_round<2>(tiles.count, [&](int stage, int /*round*/) {
    next.store(stages[stage]);
    __syncthreads();
    sum += compute(stages[stage], fmas, [&] { next.load(tiles); });
  });
  leave(sums, sum);
}

// kStages - 1 tiles are in flight and take no registers. The barrier says two things: every thread's part of
// tile i has landed, and every thread is done with tile i - 1, whose buffer is the next to be filled.
template <int kStages>
__global__ void __launch_bounds__(kThreads)
    cp_async(uint32_t* sums, const float4* in, int64_t vectors, int fmas) {
  Tiles tiles(in, vectors);
  const auto fetch = [&](int stage) {
#pragma unroll
    for (int k = 0; k < kPerThread; ++k)
      copy_async(stages[stage][loaded_slot(k)], tiles.vector(k), tiles.has(k));
    commit_copies();
    tiles.advance();
  };
#pragma unroll
  for (int stage = 0; stage < kStages - 1; ++stage) fetch(stage);
  uint32_t sum = 0;
  go_round<kStages>(tiles.count, [&](int stage, int /*round*/) {
    await_copies<kStages - 2>();
    __syncthreads();
    sum += compute(stages[stage], fmas, [&] { fetch((stage + kStages - 1) % kStages); });
  });
  leave(sums, sum);
}

// The same ring, filled by the copy engine. One thread of an extra warp asks for tiles, so the others spend
// nothing on addresses. Two mbarriers a buffer take the place of the block's barrier, so that no warp waits
// for another.
__global__ void __launch_bounds__(kBulkThreads)
    bulk(uint32_t* sums, const float4* in, int64_t vectors, int fmas) {
  __shared__ Signal filled[kBulkStages], emptied[kBulkStages];
  Tiles tiles(in, vectors);
  if (threadIdx.x < kBulkStages) {
    filled[threadIdx.x].initialise(1);
    emptied[threadIdx.x].initialise(kThreads);
  }
  __syncthreads();

  if (threadIdx.x < kThreads) {
    uint32_t sum = 0;
    go_round<kBulkStages>(tiles.count, [&](int stage, int round) {
      filled[stage].await(round);
      sum += compute(stages[stage], fmas, [&] { emptied[stage].arrive(); });
    });
    leave(sums, sum);
  } else if (threadIdx.x == kThreads) {
    go_round<kBulkStages>(tiles.count, [&](int stage, int round) {
      if (round > 0) emptied[stage].await(round - 1);
      const int length = static_cast<int>(min(in + vectors - tiles.start, int64_t{kTileVectors}));
#pragma unroll 1
      for (int v = length; v < kTileVectors; ++v) stages[stage][v] = {};
      filled[stage].arrive_and_copy(stages[stage], tiles.start, 16 * length);
      tiles.advance();
    });
  }
}

// The arithmetic and the barriers alone: the block's first tile stands in for all of them.
__global__ void __launch_bounds__(kThreads)
    compute_only(uint32_t* sums, const float4* in, int64_t vectors, int fmas) {
  Tiles tiles(in, vectors);
  Registers first;
  first.load(tiles);
  first.store(stages[0]);
  uint32_t sum = 0;
  for (int i = 0; i < tiles.count; ++i) {
    __syncthreads();
    sum += compute(stages[0], fmas);
  }
  leave(sums, sum);
}

// What every pipeline is checked against, straight from global memory.
__global__ void reference(uint32_t* sums, const float* in, int64_t vectors, int fmas, bool first_tile_only) {
  const int64_t first = int64_t{blockIdx.x} * kTileVectors;
  uint32_t sum = 0;
  for (int64_t start = first; start < vectors; start += int64_t{gridDim.x} * kTileVectors) {
    for (int w = 0; w < 4 * kPerThread; ++w) {
      const int64_t vector = (first_tile_only ? first : start) + computed_slot(w / 4);
      float value = vector < vectors ? in[4 * vector + w % 4] : 0;
      for (int i = 0; i < fmas; ++i) value = step(value);
      sum += __float_as_uint(value);
    }
  }
  leave(sums, sum);
}

// Half of the warps load from one shared buffer while the other half store into a second, all without
// conflicts. If the two had ports of their own, doing both would take no longer than doing one.
__global__ void __launch_bounds__(kPortThreads)
    ports(uint32_t* out, const uint32_t* in, int loads, int stores) {
  __shared__ volatile uint32_t words[kPortThreads];
  words[threadIdx.x] = in[threadIdx.x];
  uint32_t value = 0;
  __syncthreads();
  if (threadIdx.x < kPortThreads / 2) {
    for (int done = 0; done < loads; done += kPortUnroll) {
#pragma unroll
      for (int k = 0; k < kPortUnroll; ++k) value += words[threadIdx.x];
    }
  } else {
    for (int done = 0; done < stores; done += kPortUnroll) {
#pragma unroll
      for (int k = 0; k < kPortUnroll; ++k) words[threadIdx.x] = done;
    }
    value = words[threadIdx.x];
  }
  out[blockIdx.x * kPortThreads + threadIdx.x] = value;
}

__global__ void ports_reference(uint32_t* out, const uint32_t* in, int loads, int stores) {
  const uint32_t word = in[threadIdx.x];
  out[blockIdx.x * kPortThreads + threadIdx.x] = threadIdx.x < kPortThreads / 2 ? word * loads
                                                 : stores > 0                   ? stores - kPortUnroll
                                                                                : word;
}

void instantiate_all() { instantiate(cp_async<2>, cp_async<3>, cp_async<4>, cp_async<6>); }

}  // namespace pipeline

// out[i] = in[i], from the worst order to the best. Blocks have 256 threads.

#include <cuda_pipeline_primitives.h>

#include <cstdint>

namespace copy {

constexpr int kThreads = 256;
constexpr int kPerThread = 8;
constexpr int kTileWords = kThreads * kPerThread;

// The last bytes of a size that is no multiple of the Unit that a kernel moves.
template <class Unit>
__device__ void copy_tail(Unit* out, const Unit* in, uint64_t bytes) {
  const uint64_t i = bytes - bytes % sizeof(Unit) + threadIdx.x;
  if (blockIdx.x == 0 && i < bytes)
    reinterpret_cast<uint8_t*>(out)[i] = reinterpret_cast<const uint8_t*>(in)[i];
}

// Each thread moves kPerThread words, and `index(k)` says which. Only that differs between the first three
// kernels: all loads are in flight together, so the order of addresses is the one thing that is compared.
template <class Index>
__device__ void copy_words(uint32_t* __restrict__ out, const uint32_t* __restrict__ in, uint64_t bytes,
                           Index index) {
  uint32_t words[kPerThread] = {};
#pragma unroll
  for (int k = 0; k < kPerThread; ++k) {
    if (index(k) < bytes / 4) words[k] = in[index(k)];
  }
#pragma unroll
  for (int k = 0; k < kPerThread; ++k) {
    if (index(k) < bytes / 4) out[index(k)] = words[k];
  }
  copy_tail(out, in, bytes);
}

__device__ inline uint64_t tile_start() { return uint64_t{blockIdx.x} * kTileWords; }
__device__ inline unsigned coalesced_slot(int k) { return k * kThreads + threadIdx.x; }

// Walks down the columns of a row-major tile of 32 rows: 32 sectors a request for 4 sectors' worth of data,
// and the rest of each sector belongs to other warps.
__global__ void uncoalesced(uint32_t* __restrict__ out, const uint32_t* __restrict__ in, uint64_t bytes) {
  copy_words(out, in, bytes, [](int k) {
    return tile_start() + threadIdx.x % 32 * (kTileWords / 32) + coalesced_slot(k) / 32;
  });
}

// The way one splits work among CPU threads. Still 32 sectors a request, but a thread uses all of its own.
__global__ void chunked(uint32_t* __restrict__ out, const uint32_t* __restrict__ in, uint64_t bytes) {
  copy_words(out, in, bytes, [](int k) { return tile_start() + threadIdx.x * kPerThread + k; });
}

// Neighbouring lanes take neighbouring words: 4 sectors a request.
__global__ void coalesced(uint32_t* __restrict__ out, const uint32_t* __restrict__ in, uint64_t bytes) {
  copy_words(out, in, bytes, [](int k) { return tile_start() + coalesced_slot(k); });
}

// The coalesced order with a stop in shared memory. `stage` brings one word there, and `wait` awaits them
// all.
template <class Stage, class Wait>
__device__ void copy_staged(uint32_t* __restrict__ out, const uint32_t* __restrict__ in, uint64_t bytes,
                            Stage stage, Wait wait) {
  __shared__ uint32_t tile[kTileWords];
#pragma unroll
  for (int k = 0; k < kPerThread; ++k) {
    const uint64_t i = tile_start() + coalesced_slot(k);
    if (i < bytes / 4) stage(&tile[coalesced_slot(k)], in + i);
  }
  wait();
  __syncthreads();
#pragma unroll
  for (int k = 0; k < kPerThread; ++k) {
    const uint64_t i = tile_start() + coalesced_slot(k);
    if (i < bytes / 4) out[i] = tile[coalesced_slot(k)];
  }
  copy_tail(out, in, bytes);
}

// By way of registers. No word is used twice, so there is nothing for shared memory to save.
__global__ void staged(uint32_t* __restrict__ out, const uint32_t* __restrict__ in, uint64_t bytes) {
  copy_staged(out, in, bytes, [](uint32_t* to, const uint32_t* from) { *to = *from; }, [] {});
}

// cp.async goes from global to shared memory without a register. It needs compute capability 8.0.
__global__ void staged_async(uint32_t* __restrict__ out, const uint32_t* __restrict__ in, uint64_t bytes) {
  copy_staged(
      out, in, bytes,
      [](uint32_t* to, const uint32_t* from) { __pipeline_memcpy_async(to, from, sizeof *to); },
      [] {
        __pipeline_commit();
        __pipeline_wait_prior(0);
      });
}

// One 16-byte vector a thread and no loop: blocks start in address order, which keeps DRAM's pages open.
__global__ void tuned(uint4* __restrict__ out, const uint4* __restrict__ in, uint64_t bytes) {
  const uint64_t i = uint64_t{blockIdx.x} * kThreads + threadIdx.x;
  if (i < bytes / sizeof(uint4)) out[i] = in[i];
  copy_tail(out, in, bytes);
}

// What every variant is checked against. Each block takes 4 KiB.
__global__ void reference(uint8_t* out, const uint8_t* in, uint64_t bytes) {
  const uint64_t start = uint64_t{blockIdx.x} * 4096;
  for (uint64_t i = start + threadIdx.x; i < min(start + 4096, bytes); i += kThreads) out[i] = in[i];
}

}  // namespace copy

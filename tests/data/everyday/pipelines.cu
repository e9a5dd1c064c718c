// Each block reverses 8 tiles of 256 words, which reach shared memory in different ways.

#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>

#include <cuda/barrier>
#include <cuda/pipeline>

#pragma nv_diag_suppress static_var_with_dynamic_init

namespace cg = cooperative_groups;

constexpr int kTiles = 8;

__device__ int start_of(int tile) { return (blockIdx.x * kTiles + tile) * 256; }

__device__ void reverse(int* out, int tile, const int* staged) {
  out[start_of(tile) + threadIdx.x] = staged[255 - threadIdx.x];
}

__global__ void unstaged(int* out, const int* in) {
  for (int tile = 0; tile < kTiles; ++tile) reverse(out, tile, in + start_of(tile));
}

__global__ void group_copy(int* out, const int* in) {
  __shared__ alignas(16) int staged[256];
  const cg::thread_block block = cg::this_thread_block();
  for (int tile = 0; tile < kTiles; ++tile) {
    cg::memcpy_async(block, staged, in + start_of(tile), sizeof staged);
    cg::wait(block);
    reverse(out, tile, staged);
    block.sync();
  }
}

__global__ void thread_pipeline(int* out, const int* in) {
  __shared__ int staged[2][256];
  auto pipeline = cuda::make_pipeline();
  for (int tile = 0, fetched = 0; tile < kTiles; ++tile) {
    for (; fetched < min(tile + 2, kTiles); ++fetched) {
      pipeline.producer_acquire();
      cuda::memcpy_async(&staged[fetched % 2][threadIdx.x], in + start_of(fetched) + threadIdx.x, sizeof(int), pipeline);
      pipeline.producer_commit();
    }
    pipeline.consumer_wait();
    __syncthreads();
    reverse(out, tile, staged[tile % 2]);
    __syncthreads();
    pipeline.consumer_release();
  }
}

__global__ void block_pipeline(int* out, const int* in) {
  __shared__ alignas(16) int staged[2][256];
  __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
  const cg::thread_block block = cg::this_thread_block();
  auto pipeline = cuda::make_pipeline(block, &state);
  for (int tile = 0, fetched = 0; tile < kTiles; ++tile) {
    for (; fetched < min(tile + 2, kTiles); ++fetched) {
      pipeline.producer_acquire();
      cuda::memcpy_async(block, staged[fetched % 2], in + start_of(fetched), sizeof staged[0], pipeline);
      pipeline.producer_commit();
    }
    pipeline.consumer_wait();
    reverse(out, tile, staged[tile % 2]);
    pipeline.consumer_release();
  }
}

// With an aligned size, compute capability 9.0 makes this a bulk copy.
template <class Size>
__global__ void with_barrier(int* out, const int* in) {
  __shared__ alignas(16) int staged[256];
  __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
  const cg::thread_block block = cg::this_thread_block();
  if (block.thread_rank() == 0) init(&barrier, block.size());
  block.sync();
  for (int tile = 0; tile < kTiles; ++tile) {
    cuda::memcpy_async(block, staged, in + start_of(tile), Size(sizeof staged), barrier);
    barrier.arrive_and_wait();
    reverse(out, tile, staged);
    barrier.arrive_and_wait();
  }
}

// The block has one more warp, which only fetches. Named barriers hand the buffers to and fro.
__global__ void fetching_warp(int* out, const int* in) {
  __shared__ int staged[2][256];
  for (int tile = 0; tile < kTiles; ++tile) {
    const int full = 1 + tile % 2, empty = 3 + tile % 2;
    if (threadIdx.x >= 256) {
      if (tile >= 2) asm volatile("bar.sync %0, 288;" ::"r"(empty) : "memory");
      for (int i = threadIdx.x % 32; i < 256; i += 32) staged[tile % 2][i] = in[start_of(tile) + i];
      asm volatile("bar.arrive %0, 288;" ::"r"(full) : "memory");
    } else {
      asm volatile("bar.sync %0, 288;" ::"r"(full) : "memory");
      reverse(out, tile, staged[tile % 2]);
      if (tile + 2 < kTiles) asm volatile("bar.arrive %0, 288;" ::"r"(empty) : "memory");
    }
  }
}

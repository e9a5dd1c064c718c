// Each sums tiles of 64 words, which it fetches asynchronously and reads back to front. With `careless`, each
// leaves out something that it needs.

#include <cooperative_groups.h>
#include <cuda_pipeline.h>

#include <cuda/barrier>
#include <cuda/pipeline>

constexpr int kTile = 64;

using Barrier = cuda::barrier<cuda::thread_scope_block>;

__global__ void with_groups(int* out, const int* in, int tiles, int careless) {
  __shared__ int stages[2][kTile];
  const int t = threadIdx.x;
  __pipeline_memcpy_async(&stages[0][t], &in[t], sizeof(int));
  __pipeline_commit();
  for (int tile = 0; tile < tiles; ++tile) {
    if (tile + 1 < tiles)
      __pipeline_memcpy_async(&stages[(tile + 1) % 2][t], &in[(tile + 1) * kTile + t], sizeof(int));
    __pipeline_commit();
    careless == 1 ? __pipeline_wait_prior(2) : __pipeline_wait_prior(1);
    if (careless != 2) __syncthreads();
    out[t] += stages[tile % 2][kTile - 1 - t];
    if (careless != 3) __syncthreads();
  }
}

// Clang, and so the linter, allows no shared variable with a constructor.
template <class T>
__device__ T& in_shared() {
  __shared__ __align__(16) char bytes[sizeof(T)];
  return reinterpret_cast<T&>(bytes);
}

// The toolkit builds this pipeline of cp.async and mbarriers.
__global__ void with_pipeline(int* out, const int* in, int tiles, int careless) {
  __shared__ int stages[2][kTile];
  auto& state = in_shared<cuda::pipeline_shared_state<cuda::thread_scope_block, 2>>();
  auto pipeline = cuda::make_pipeline(cooperative_groups::this_thread_block(), &state);
  const int t = threadIdx.x;
  for (int tile = 0, fetched = 0; tile < tiles; ++tile) {
    for (; fetched < min(tiles, tile + 2); ++fetched) {
      pipeline.producer_acquire();
      cuda::memcpy_async(&stages[fetched % 2][t], &in[fetched * kTile + t], sizeof(int), pipeline);
      pipeline.producer_commit();
    }
    if (careless != 1) pipeline.consumer_wait();
    out[t] += stages[tile % 2][kTile - 1 - t];
    pipeline.consumer_release();
  }
}

__global__ void with_bulk_copies(int* out, const int* in, int tiles, int careless) {
  __shared__ __align__(16) int stage[kTile];
  auto& full = in_shared<Barrier>();
  const int t = threadIdx.x;
  if (t == 0) init(&full, careless == 4 ? kTile + 1 : kTile);
  if (careless != 2) __syncthreads();
  for (int tile = 0; tile < tiles; ++tile) {
    if (t == 0) cuda::memcpy_async(stage, in + tile * kTile, cuda::aligned_size_t<16>(sizeof stage), full);
    careless == 1 ? __syncthreads() : full.arrive_and_wait();
    out[t] += stage[kTile - 1 - t];
    if (careless != 3) full.arrive_and_wait();
  }
}

__global__ void bulk_store(int* out, int careless) {
  __shared__ __align__(16) int stage[kTile];
  for (int tile = 0; tile < 2; ++tile) {
    stage[threadIdx.x] = tile * kTile + threadIdx.x;
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    __syncthreads();
    if (threadIdx.x == 0) {
      asm volatile(
          "cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 256; cp.async.bulk.commit_group;" ::"l"(
              out + tile * kTile),
          "r"(static_cast<unsigned>(__cvta_generic_to_shared(stage)))
          : "memory");
      if (careless == 0) asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory");
    }
    __syncthreads();
  }
}

// Copies `n` words in pieces of four, and fills what is missing with zeros.
__global__ void ragged(int4* out, const int* in, int n) {
  __shared__ int4 stage[kTile];
  const int t = threadIdx.x;
  asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16, %2; cp.async.wait_all;" ::"r"(
                   static_cast<unsigned>(__cvta_generic_to_shared(&stage[t]))),
               "l"(in + 4 * t), "r"(4 * max(0, min(4, n - 4 * t)))
               : "memory");
  out[t] = stage[t];
}

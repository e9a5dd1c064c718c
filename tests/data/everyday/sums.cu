// Each block of 256 threads adds up 1024 numbers.

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>

namespace cg = cooperative_groups;

__global__ void serial(int* out, const int* in) {
  if (threadIdx.x != 0) return;
  int sum = 0;
  for (int i = 0; i < 1024; ++i) sum += in[blockIdx.x * 1024 + i];
  out[blockIdx.x] = sum;
}

__device__ int own_share(const int* in) {
  int sum = 0;
  for (int i = threadIdx.x; i < 1024; i += blockDim.x) sum += in[blockIdx.x * 1024 + i];
  return sum;
}

__device__ int warp_sum(int value) {
  for (int distance = 16; distance > 0; distance /= 2) value += __shfl_down_sync(~0U, value, distance);
  return value;
}

__global__ void shuffled(int* out, const int* in) {
  __shared__ int partial[32];
  int sum = warp_sum(own_share(in));
  if (threadIdx.x % 32 == 0) partial[threadIdx.x / 32] = sum;
  __syncthreads();
  sum = threadIdx.x < blockDim.x / 32 ? partial[threadIdx.x % 32] : 0;
  if (threadIdx.x < 32) sum = warp_sum(sum);
  if (threadIdx.x == 0) out[blockIdx.x] = sum;
}

__global__ void last_warp_unrolled(int* out, const int* in) {
  __shared__ int sums[256];
  const unsigned t = threadIdx.x;
  sums[t] = own_share(in);
  __syncthreads();
  for (unsigned half = blockDim.x / 2; half > 32; half /= 2) {
    if (t < half) sums[t] += sums[t + half];
    __syncthreads();
  }
  if (t >= 32) return;
  int sum = sums[t];
  for (int half = 32; half > 0; half /= 2) {
    sum += sums[t + half];
    __syncwarp();
    sums[t] = sum;
    __syncwarp();
  }
  if (t == 0) out[blockIdx.x] = sum;
}

__global__ void vectors_and_atomics(int* out, const int* in) {
  __shared__ int total;
  if (threadIdx.x == 0) total = 0;
  __syncthreads();
  const int4 four = reinterpret_cast<const int4*>(in)[blockIdx.x * 256 + threadIdx.x];
  atomicAdd(&total, four.x + four.y + four.z + four.w);
  __syncthreads();
  if (threadIdx.x == 0) out[blockIdx.x] = total;
}

__global__ void warp_tiles(int* out, const int* in) {
  __shared__ int partial[8];
  const cg::thread_block block = cg::this_thread_block();
  const cg::thread_block_tile<32> warp = cg::tiled_partition<32>(block);
  const int sum = cg::reduce(warp, own_share(in), cg::plus<int>());
  if (warp.thread_rank() == 0) partial[warp.meta_group_rank()] = sum;
  block.sync();
  if (block.thread_rank() == 0) {
    int total = 0;
    for (int i = 0; i < 8; ++i) total += partial[i];
    out[blockIdx.x] = total;
  }
}

__global__ void wide_tiles(int* out, const int* in) {
  const auto all = cg::tiled_partition<256>(cg::this_thread_block());
  const int sum = cg::reduce(all, own_share(in), cg::plus<int>());
  if (all.thread_rank() == 0) out[blockIdx.x] = sum;
}

__global__ void whoever_is_here(int* out, const int* in) {
  __shared__ int total;
  if (threadIdx.x == 0) total = 0;
  __syncthreads();
  if (const int mine = own_share(in); mine % 3 != 0) {
    const cg::coalesced_group here = cg::coalesced_threads();
    const int sum = cg::reduce(here, mine, cg::plus<int>());
    if (here.thread_rank() == 0) atomicAdd(&total, sum);
  } else {
    atomicAdd(&total, mine);
  }
  __syncthreads();
  if (threadIdx.x == 0) out[blockIdx.x] = total;
}

// The last block to finish copies everybody's sums out.
__device__ unsigned finished;
__device__ int mailbox[64];

__global__ void last_block_out(int* out, const int* in) {
  __shared__ int partial[8];
  __shared__ bool is_last;
  const int sum = warp_sum(own_share(in));
  if (threadIdx.x % 32 == 0) partial[threadIdx.x / 32] = sum;
  __syncthreads();
  if (threadIdx.x == 0) {
    int total = 0;
    for (const int part : partial) total += part;
    mailbox[blockIdx.x] = total;
    __threadfence();
    is_last = atomicInc(&finished, gridDim.x - 1) == gridDim.x - 1;
  }
  __syncthreads();
  if (is_last && threadIdx.x < gridDim.x) out[threadIdx.x] = __ldcg(&mailbox[threadIdx.x]);
}

// Correct kernels whose threads work together. Each sums, scans or counts `in`.

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>

namespace cg = cooperative_groups;

__global__ void tree_sum(int* total, const int* in, int n) {
  extern __shared__ int parts[];
  const int t = threadIdx.x;
  int sum = 0;
  for (int i = blockIdx.x * blockDim.x + t; i < n; i += gridDim.x * blockDim.x) sum += in[i];
  parts[t] = sum;
  __syncthreads();
  for (int half = blockDim.x / 2; half >= 32; half /= 2) {
    if (t < half) parts[t] += parts[t + half];
    __syncthreads();
  }
  if (t >= 32) return;
  for (int half = 16; half > 0; half /= 2) {
    if (t < half) parts[t] += parts[t + half];
    __syncwarp();
  }
  if (t == 0) atomicAdd(total, parts[0]);
}

__global__ void shuffle_sum(int* total, const int* in, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  int sum = i < n ? in[i] : 0;
  for (int gap = 16; gap > 1; gap /= 2) sum += __shfl_down_sync(~0U, sum, gap);
  sum += __shfl_xor_sync(~0U, sum, 1);
  if (threadIdx.x % 32 == 0) atomicAdd(total, sum);
}

__global__ void group_sum(int* total, const int* in, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const auto tile = cg::tiled_partition<8>(cg::this_thread_block());
  const int sum = cg::reduce(tile, i < n ? in[i] : 0, cg::plus<int>());
  if (tile.thread_rank() != 0) return;
  const cg::coalesced_group leaders = cg::coalesced_threads();
  const int all = cg::reduce(leaders, sum, cg::plus<int>());
  if (leaders.thread_rank() == 0) atomicAdd(total, all);
}

// Lanes of one warp contend for the lock, so the holder must not wait for them to rejoin it.
__global__ void locked_sum(int* total, const int* in, int n) {
  __shared__ int lock, sum;
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (threadIdx.x == 0) lock = sum = 0;
  __syncthreads();
  while (atomicCAS(&lock, 0, 1) != 0) {
  }
  __threadfence_block();
  if (i < n) *static_cast<volatile int*>(&sum) = *static_cast<volatile int*>(&sum) + in[i];
  __threadfence_block();
  atomicExch(&lock, 0);
  __syncthreads();
  if (threadIdx.x == 0) atomicAdd(total, sum);
}

__global__ void swapping_sum(int* total, const int* in, int n) {
  __shared__ int sum;
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  sum = 0;  // every thread stores the same value
  __syncthreads();
  for (int seen = sum, assumed = seen + 1; i < n && seen != assumed;) {
    assumed = seen;
    seen = atomicCAS(&sum, assumed, assumed + in[i]);
  }
  __syncthreads();
  if (threadIdx.x == 0) atomicAdd(total, sum);
}

// The last warp produces and the first consumes, through two named barriers.
__global__ void handed_over_sum(int* total, const int* in, int n) {
  __shared__ int slot[32];
  const int lane = threadIdx.x % 32;
  for (int i = blockIdx.x * 32; i < n; i += gridDim.x * 32) {
    if (threadIdx.x >= blockDim.x - 32) {
      slot[lane] = i + lane < n ? in[i + lane] : 0;
      asm volatile("bar.arrive 1, 64; bar.sync 2, 64;" ::: "memory");
    } else if (threadIdx.x < 32) {
      asm volatile("bar.sync 1, 64;" ::: "memory");
      atomicAdd(total, slot[31 - lane]);
      asm volatile("bar.arrive 2, 64;" ::: "memory");
    }
  }
}

__global__ void scan(int* out, const int* in) {
  __shared__ int warp_totals[32];
  const int lane = threadIdx.x % 32;
  int sum = in[threadIdx.x];
  for (int gap = 1; gap < 32; gap *= 2) {
    const int before = __shfl_up_sync(~0U, sum, gap);
    if (lane >= gap) sum += before;
  }
  if (const int total = __shfl_sync(~0U, sum, 31); lane == 0) warp_totals[threadIdx.x / 32] = total;
  __syncthreads();
  for (int warp = 0; warp < threadIdx.x / 32; ++warp) sum += warp_totals[warp];
  out[threadIdx.x] = sum;
}

__global__ void histogram(unsigned* counts, const unsigned char* in, int n) {
  __shared__ unsigned bins[256];
  for (int bin = threadIdx.x; bin < 256; bin += blockDim.x) bins[bin] = 0;
  __syncthreads();
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
    const unsigned peers = __match_any_sync(__activemask(), in[i]);
    if (__ffs(peers) - 1 == threadIdx.x % 32) atomicAdd(&bins[in[i]], __popc(peers));
  }
  __syncthreads();
  for (int bin = threadIdx.x; bin < 256; bin += blockDim.x) atomicAdd(&counts[bin], bins[bin]);
}

__global__ void votes(int* out, const int* in) {
  const bool positive = in[threadIdx.x] > 0;
  int* mine = out + 6 * threadIdx.x;
  mine[0] = __syncthreads_count(positive);
  mine[1] = __syncthreads_and(positive);
  mine[2] = __syncthreads_or(positive);
  mine[3] = __ballot_sync(~0U, positive);
  mine[4] = __any_sync(~0U, positive);
  mine[5] = __all_sync(~0U, positive);
}

// The two halves of the warp meet from different instructions.
__global__ void swap_halves(int* values) {
  __shared__ int low[16], high[16];
  const int t = threadIdx.x;
  if (t < 16) {
    low[t] = values[t];
    __syncwarp();
    values[t] = high[t];
  } else {
    high[t - 16] = values[t];
    asm volatile("bar.warp.sync 0xffffffff; // not to be merged with the other" ::: "memory");
    values[t] = low[t - 16];
  }
}

// Neighbouring threads write neighbouring bytes of one word.
__global__ void reverse_bytes(unsigned char* bytes) {
  __shared__ __align__(4) unsigned char staged[128];
  staged[127 - threadIdx.x] = bytes[threadIdx.x];
  __syncthreads();
  if (threadIdx.x < 32)
    reinterpret_cast<unsigned*>(bytes)[threadIdx.x] = reinterpret_cast<unsigned*>(staged)[threadIdx.x];
}

// Most lanes read entries that nobody wrote, and none of those reaches the result.
__global__ void sum_of_four(int* out, const int* in, int use_bias) {
  __shared__ int parts[32], bias;
  if (threadIdx.x < 4) parts[threadIdx.x] = in[threadIdx.x];
  if (threadIdx.x == 0 && use_bias != 0) bias = in[4];
  __syncthreads();
  int sum = parts[threadIdx.x];
  for (int gap = 2; gap > 0; gap /= 2) sum += __shfl_down_sync(~0U, sum, gap);
  if (threadIdx.x == 0) *out = sum + (use_bias != 0 ? bias : 0);
}

__global__ void softmax(float* out, const float* in) {
  __shared__ float total;
  if (threadIdx.x == 0) total = 0;
  const float mine = expf(in[blockIdx.x * blockDim.x + threadIdx.x]);
  __syncthreads();
  atomicAdd(&total, mine);
  __syncthreads();
  out[blockIdx.x * blockDim.x + threadIdx.x] = mine / total;
}

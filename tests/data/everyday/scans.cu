// Inclusive sums, and sorts, of each block's 256 numbers.

#include <cooperative_groups.h>
#include <cooperative_groups/scan.h>

namespace cg = cooperative_groups;

#define MINE (blockIdx.x * 256 + threadIdx.x)

__global__ void from_the_start(int* out, const int* in) {
  int sum = 0;
  for (unsigned i = 0; i <= threadIdx.x; ++i) sum += in[blockIdx.x * 256 + i];
  out[MINE] = sum;
}

__global__ void doubling(int* out, const int* in) {
  __shared__ int buffers[2][256];
  int from = 0;
  buffers[0][threadIdx.x] = in[MINE];
  __syncthreads();
  for (unsigned distance = 1; distance < 256; distance *= 2, from ^= 1) {
    int sum = buffers[from][threadIdx.x];
    if (threadIdx.x >= distance) sum += buffers[from][threadIdx.x - distance];
    buffers[from ^ 1][threadIdx.x] = sum;
    __syncthreads();
  }
  out[MINE] = buffers[from][threadIdx.x];
}

__global__ void up_and_down(int* out, const int* in) {
  __shared__ int tree[256];
  const int t = threadIdx.x, n = blockDim.x;
  tree[t] = in[MINE];
  for (int stride = 1; stride < n; stride *= 2) {
    __syncthreads();
    const int i = (t + 1) * 2 * stride - 1;
    if (i < n) tree[i] += tree[i - stride];
  }
  for (int stride = n / 4; stride > 0; stride /= 2) {
    __syncthreads();
    const int i = (t + 1) * 2 * stride - 1;
    if (i + stride < n) tree[i + stride] += tree[i];
  }
  __syncthreads();
  out[MINE] = tree[t];
}

__global__ void by_warps(int* out, const int* in) {
  __shared__ int totals[8];
  const auto warp = cg::tiled_partition<32>(cg::this_thread_block());
  int sum = cg::inclusive_scan(warp, in[MINE]);
  if (warp.thread_rank() == 31) totals[warp.meta_group_rank()] = sum;
  __syncthreads();
  for (unsigned earlier = 0; earlier < warp.meta_group_rank(); ++earlier) sum += totals[earlier];
  out[MINE] = sum;
}

__global__ void by_rank(int* out, const int* in) {
  __shared__ int keys[256];
  const int key = keys[threadIdx.x] = in[MINE];
  __syncthreads();
  int rank = 0;
  for (unsigned i = 0; i < 256; ++i) rank += keys[i] < key || (keys[i] == key && i < threadIdx.x);
  out[blockIdx.x * 256 + rank] = key;
}

__global__ void bitonic(int* out, const int* in) {
  __shared__ int keys[256];
  const unsigned t = threadIdx.x;
  keys[t] = in[MINE];
  __syncthreads();
  for (unsigned run = 2; run <= blockDim.x; run *= 2) {
    for (unsigned gap = run / 2; gap > 0; gap /= 2) {
      const unsigned partner = t ^ gap;
      if (partner > t && (keys[t] > keys[partner]) == ((t & run) == 0)) {
        const int kept = keys[t];
        keys[t] = keys[partner];
        keys[partner] = kept;
      }
      __syncthreads();
    }
  }
  out[MINE] = keys[t];
}

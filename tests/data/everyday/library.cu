// CUB's block primitives, for the benchmarks of sums.cu, scans.cu and histograms.cu.

#include <cub/block/block_histogram.cuh>
#include <cub/block/block_load.cuh>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/block/block_store.cuh>

__global__ void cub_sum(int* out, const int* in) {
  using Load = cub::BlockLoad<int, 256, 4, cub::BLOCK_LOAD_WARP_TRANSPOSE>;
  using Reduce = cub::BlockReduce<int, 256>;
  __shared__ union {
    Load::TempStorage load;
    Reduce::TempStorage reduce;
  } room;
  int items[4];
  Load(room.load).Load(in + blockIdx.x * 1024, items);
  __syncthreads();
  const int sum = Reduce(room.reduce).Sum(items);
  if (threadIdx.x == 0) out[blockIdx.x] = sum;
}

__global__ void cub_scan(int* out, const int* in) {
  using Scan = cub::BlockScan<int, 256>;
  __shared__ Scan::TempStorage room;
  int value = in[blockIdx.x * 256 + threadIdx.x];
  Scan(room).InclusiveSum(value, value);
  out[blockIdx.x * 256 + threadIdx.x] = value;
}

__global__ void cub_sort(int* out, const int* in) {
  using Sort = cub::BlockRadixSort<int, 64, 4>;
  __shared__ Sort::TempStorage room;
  int keys[4];
  cub::LoadDirectStriped<64>(threadIdx.x, in + blockIdx.x * 256, keys);
  Sort(room).SortBlockedToStriped(keys);
  cub::StoreDirectStriped<64>(threadIdx.x, out + blockIdx.x * 256, keys);
}

__global__ void cub_histogram(unsigned* bins, const unsigned char* in, int /*n*/) {
  using Histogram = cub::BlockHistogram<unsigned char, 256, 4, 256>;
  __shared__ Histogram::TempStorage room;
  __shared__ unsigned counts[256];
  unsigned char items[4];
  cub::LoadDirectBlocked(threadIdx.x, in + blockIdx.x * 1024, items);
  Histogram(room).Histogram(items, counts);
  __syncthreads();
  atomicAdd(&bins[threadIdx.x], counts[threadIdx.x]);
}

// Hopper's launch attributes, tensor maps and instructions. See attributes.json.
#include <cooperative_groups.h>
#include <cuda.h>

#include <cuda/ptx>

namespace cg = cooperative_groups;

__device__ unsigned thread() { return blockIdx.x * blockDim.x + threadIdx.x; }

__global__ void reverse(float* out, const float* in, int n) { out[thread()] = in[n - 1 - thread()]; }
__global__ void reverse_together(float* out, const float* in, float* parked, int n) {
  const int threads = gridDim.x * blockDim.x;
  for (int i = thread(); i < n; i += threads) parked[i] = in[i];
  cg::this_grid().sync();
  for (int i = thread(); i < n; i += threads) out[i] = parked[n - 1 - i];
}
// The whole grid is one cluster.
__global__ void reverse_in_cluster(float* out, const float* in) {
  __shared__ float mine[256];
  const cg::cluster_group cluster = cg::this_cluster();
  mine[threadIdx.x] = in[thread()];
  cluster.sync();
  out[thread()] = cluster.map_shared_rank(mine, cluster.num_blocks() - 1 - cluster.block_rank())[255 - threadIdx.x];
  cluster.sync();
}
__global__ void __cluster_dims__(2) reverse_in_pairs(float* out, const float* in, int n) { out[thread()] = in[n - 1 - thread()]; }

// This needs sm_90a.
__global__ void reverse_after_fence(float* out, const float* in, int n) {
  asm volatile("wgmma.fence.sync.aligned;\nwgmma.commit_group.sync.aligned;\nwgmma.wait_group.sync.aligned 0;");
  out[thread()] = in[n - 1 - thread()];
}

// 16x8 tiles of a 28x20 window in rows of 64 floats, with zeros beyond its edges.
__global__ void window(float* out, const float* in) {
  const int x = blockIdx.x * 16 + threadIdx.x, y = blockIdx.y * 8 + threadIdx.y;
  out[y * 32 + x] = x < 28 && y < 20 ? in[4 + y * 64 + x] : 0;
}
__device__ void load_tile(float* out, const CUtensorMap* map) {
  using namespace cuda::ptx;
  __shared__ alignas(128) float tile[8][16];
  __shared__ uint64_t arrived;
  const int corner[2] = {int(blockIdx.x * 16), int(blockIdx.y * 8)};
  if (threadIdx.x + threadIdx.y == 0) {
    mbarrier_init(&arrived, 1), fence_proxy_async();
    mbarrier_arrive_expect_tx(sem_release, scope_cta, space_shared, &arrived, sizeof tile);
    cp_async_bulk_tensor(space_cluster, space_global, tile, map, corner, &arrived);
  }
  __syncthreads();
  while (!mbarrier_try_wait_parity(&arrived, 0)) {
  }
  out[(corner[1] + threadIdx.y) * 32 + corner[0] + threadIdx.x] = tile[threadIdx.y][threadIdx.x];
}
struct Parameters {
  float* out;
  CUtensorMap map;
};
__global__ void window_by_pointer(float* out, const CUtensorMap* map) { load_tile(out, map); }
__global__ void window_in_struct(const __grid_constant__ Parameters parameters) { load_tile(parameters.out, &parameters.map); }

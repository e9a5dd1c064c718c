// Blocks that work together: through distributed shared memory, across the grid, and from launch to launch.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>

#include "ptx.cuh"

namespace cg = cooperative_groups;

enum Flaw { kNone, kNoFirstSync, kNoLastSync, kNoWait };

[[maybe_unused]] constexpr int kThreads = 128, kBlocks = 4, kBinsPerBlock = 64;

__global__ void plain_histogram(int* bins, const int* in, int n) {
  for (int i = blockIdx.x * kThreads + threadIdx.x; i < n; i += gridDim.x * kThreads)
    atomicAdd(bins + in[i], 1);
}

template <Flaw Bug>
__global__ void cluster_histogram(int* bins, const int* in, int n) {
  __shared__ int own[kBinsPerBlock];
  const cg::cluster_group cluster = cg::this_cluster();
  // Every block has started after this, so the flaw below is only a race with the clearing.
  if (Bug == kNoFirstSync) cluster.sync();
  if (threadIdx.x < kBinsPerBlock) own[threadIdx.x] = 0;
  Bug == kNoFirstSync ? __syncthreads() : cluster.sync();
  for (int i = blockIdx.x * kThreads + threadIdx.x; i < n; i += gridDim.x * kThreads)
    atomicAdd(cluster.map_shared_rank(own, in[i] / kBinsPerBlock) + in[i] % kBinsPerBlock, 1);
  cluster.sync();
  if (threadIdx.x < kBinsPerBlock)
    atomicAdd(bins + cluster.block_rank() * kBinsPerBlock + threadIdx.x, own[threadIdx.x]);
}

__global__ void plain_sums(int* sums, const int* in) {
  if (threadIdx.x != 0 || blockIdx.x % kBlocks != 0) return;
  int sum = 0;
  for (int i = 0; i < kBlocks * kThreads; ++i) sum += in[blockIdx.x * kThreads + i];
  sums[blockIdx.x / kBlocks] = sum;
}

template <Flaw Bug>
__global__ void __cluster_dims__(kBlocks) cluster_sums(int* sums, const int* in) {
  constexpr int warps = kThreads / 32;
  __shared__ int partial[warps];
  const cg::cluster_group cluster = cg::this_cluster();
  const auto warp = cg::tiled_partition<32>(cg::this_thread_block());
  if (Bug == kNoFirstSync) cluster.sync();
  const int sum = cg::reduce(warp, in[blockIdx.x * kThreads + threadIdx.x], cg::plus<int>());
  if (warp.thread_rank() == 0) partial[warp.meta_group_rank()] = sum;
  Bug == kNoFirstSync ? __syncthreads() : cluster.sync();
  if (cluster.block_rank() == 0 && warp.meta_group_rank() == 0) {
    const int lane = warp.thread_rank();
    const int part =
        lane < kBlocks * warps ? cluster.map_shared_rank(partial, lane / warps)[lane % warps] : 0;
    const int total = cg::reduce(warp, part, cg::plus<int>());
    if (lane == 0) sums[blockIdx.x / kBlocks] = total;
  }
  // A block's shared memory ends with the block, so all must wait for the reader.
  if (Bug != kNoLastSync) cluster.sync();
}

// Each block adds the values of the block before it in its cluster to its own.
__global__ void plain_ring(int4* out, const int4* in) {
  const int before = blockIdx.x / kBlocks * kBlocks + (blockIdx.x + kBlocks - 1) % kBlocks;
  const int4 a = in[blockIdx.x * kThreads + threadIdx.x], b = in[before * kThreads + threadIdx.x];
  out[blockIdx.x * kThreads + threadIdx.x] = make_int4(a.x + b.x, a.y + b.y, a.z + b.z, a.w + b.w);
}

enum Route { kBulkCopy, kBulkReduce, kAsyncStore, kAsyncVectorStore, kAsyncReduce };

template <Route How, Flaw Bug = kNone>
__global__ void ring(int4* out, const int4* in) {
  constexpr bool reduces = How == kBulkReduce || How == kAsyncReduce;
  __shared__ int4 outbox[kThreads], inbox[kThreads];
  __shared__ Barrier full;
  const int4 own = in[blockIdx.x * kThreads + threadIdx.x];
  outbox[threadIdx.x] = own;
  if (reduces) inbox[threadIdx.x] = own;
  fence_async_proxy();
  if (threadIdx.x == 0) {
    full.init(1);
    full.arrive_expecting(sizeof inbox);
  }
  cluster_sync();

  const uint32_t next = (cluster_rank() + 1) % kBlocks;
  const uint32_t to = remote_address(inbox + threadIdx.x, next), barrier = remote_address(&full, next);
  const int words[] = {own.x, own.y, own.z, own.w};
  if (How == kBulkCopy && threadIdx.x == 0)
    asm volatile(
        "cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(
            to),
        "r"(shared_address(outbox)), "n"(int(sizeof inbox)), "r"(barrier)
        : "memory");
  if (How == kBulkReduce && threadIdx.x == 0)
    asm volatile(
        "cp.reduce.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes.add.s32 "
        "[%0], [%1], %2, [%3];" ::"r"(to),
        "r"(shared_address(outbox)), "n"(int(sizeof inbox)), "r"(barrier)
        : "memory");
  if (How == kAsyncVectorStore)
    asm volatile(
        "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v4.b32 [%0], {%1, %2, %3, %4}, [%5];" ::
            "r"(to),
        "r"(own.x), "r"(own.y), "r"(own.z), "r"(own.w), "r"(barrier)
        : "memory");
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    if (How == kAsyncStore)
      asm volatile(
          "st.async.shared::cluster.mbarrier::complete_tx::bytes.b32 [%0], %1, [%2];" ::"r"(to + 4 * i),
          "r"(words[i]), "r"(barrier)
          : "memory");
    if (How == kAsyncReduce)
      asm volatile(
          "red.async.relaxed.cluster.shared::cluster.mbarrier::complete_tx::bytes.add.s32 [%0], %1, [%2];" ::
              "r"(to + 4 * i),
          "r"(words[i]), "r"(barrier)
          : "memory");
  }

  if (Bug != kNoWait) full.wait_for_cluster(0);
  const int4 got = inbox[threadIdx.x];
  out[blockIdx.x * kThreads + threadIdx.x] =
      reduces ? got : make_int4(own.x + got.x, own.y + got.y, own.z + got.z, own.w + got.w);
  if (Bug == kNoWait) full.wait_for_cluster(0);
  // The next block's wait is the only proof that this block's outbox has been read.
  cluster_sync();
}

__device__ void mix(int* to, const int* from) {
  const int n = gridDim.x * kThreads, i = blockIdx.x * kThreads + threadIdx.x;
  to[i] = from[i] + 2 * from[(i + kThreads + 1) % n];
}

__global__ void plain_round(int* to, const int* from) { mix(to, from); }

// The count of rounds must be even, so that the last one writes `out`.
__global__ void grid_rounds(int* out, int* spare, const int* in, int rounds, int unsynced_round) {
  const cg::grid_group grid = cg::this_grid();
  for (int round = 0; round < rounds; ++round) {
    mix(round % 2 ? out : spare, round == 0 ? in : round % 2 ? spare : out);
    round == unsynced_round ? __syncthreads() : grid.sync();
  }
}

__global__ void dependent_round(int* to, const int* from) {
  asm volatile("griddepcontrol.wait;" ::: "memory");
  asm volatile("griddepcontrol.launch_dependents;");
  mix(to, from);
}

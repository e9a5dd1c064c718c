// A warp-specialised matrix product: one warpgroup feeds a ring of stages, and two multiply them.
#include "gemm.cuh"
#include "wgmma.cuh"

enum Schedule {
  kInOrder,
  kOverlapped,
  kReleaseBeforeWait,
  kOverlappedReleaseTooNew,
  kMultiplyBeforeFull,
  kStoreWithoutFence,
};

constexpr int kStages = 3, kTileM = 128, kTileN = 64, kTileK = 64;

struct Stage {
  half a[kTileM * kTileK], b[kTileN * kTileK];
};

struct Storage {
  Stage stages[kStages];
  half c[2][64 * kTileN];
  Barrier full[kStages], empty[kStages];
};

// Blocks of a cluster lie along m, so each fetches its share of b for all of them.
template <int Blocks>
__device__ void produce(Storage& s, const CUtensorMap* a, const CUtensorMap* b, int tiles) {
  prefetch_map(a);
  prefetch_map(b);
  for (int tile = 0; tile < tiles; ++tile) {
    const int slot = tile % kStages, front = tile * kTileK, left = blockIdx.y * kTileN;
    // A new barrier passes a wait for parity 1, so the first lap does not block.
    const int parity = (tile / kStages & 1) ^ 1;
    Blocks > 1 ? s.empty[slot].wait_for_cluster(parity) : s.empty[slot].wait(parity);
    s.full[slot].arrive_expecting(sizeof(Stage));
    tensor_load<2>(s.stages[slot].a, a, {front, int(blockIdx.x) * kTileM}, s.full[slot]);
    if constexpr (Blocks > 1) {
      const int share = cluster_rank() * (kTileN / Blocks);
      tensor_multicast(s.stages[slot].b + share * kTileK, b, front, left + share, s.full[slot],
                       (1 << Blocks) - 1);
    } else {
      tensor_load<2>(s.stages[slot].b, b, {front, left}, s.full[slot]);
    }
  }
}

// Every warp arrives, because wgmma.wait_group speaks only for the warp that runs it.
template <int Blocks>
__device__ void release(Storage& s, int tile) {
  __syncwarp();
  const int lane = threadIdx.x % 32;
  if (lane < Blocks) Blocks > 1 ? s.empty[tile % kStages].arrive_at(lane) : s.empty[tile % kStages].arrive();
  __syncwarp();
}

template <int Blocks, Schedule How>
__device__ void consume(Storage& s, float (&d)[32], int group, int tiles) {
  for (int tile = 0; tile < tiles; ++tile) {
    const int slot = tile % kStages, parity = tile / kStages & 1;
    if (How != kMultiplyBeforeFull)
      Blocks > 1 ? s.full[slot].wait_for_cluster(parity) : s.full[slot].wait(parity);
    __syncwarp();
    const uint64_t a =
        matrix_descriptor<128>(shared_address(s.stages[slot].a + group * 64 * kTileK), 16, 1024);
    const uint64_t b = matrix_descriptor<128>(shared_address(s.stages[slot].b), 16, 1024);
    wgmma_fence();
#pragma unroll
    for (int step = 0; step < kTileK / 16; ++step) F16N64::run(d, a + 2 * step, b + 2 * step, 1);
    wgmma_commit();

    if constexpr (How == kOverlapped) {
      wgmma_wait<1>();
      if (tile > 0) release<Blocks>(s, tile - 1);
    } else if constexpr (How == kOverlappedReleaseTooNew) {
      wgmma_wait<1>();
      release<Blocks>(s, tile);
    } else if constexpr (How == kReleaseBeforeWait) {
      release<Blocks>(s, tile);
      wgmma_wait<0>();
    } else {
      wgmma_wait<0>();
      // With no wait at all the consumers could lap the producer, and a card would hang.
      if (How == kMultiplyBeforeFull) s.full[slot].wait(parity);
      release<Blocks>(s, tile);
    }
  }
  wgmma_wait<0>();
}

__device__ uint32_t pack(float low, float high) {
  const half2 pair = __floats2half2_rn(low, high);
  return reinterpret_cast<const uint32_t&>(pair);
}

template <Schedule How>
__device__ void store(Storage& s, const CUtensorMap* c, const float (&d)[32], int group) {
  const int thread = threadIdx.x % 128, row = thread / 32 * 16 + thread % 16;
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    const uint32_t to =
        shared_address(s.c[group]) + swizzled<128>(row * 128 + i * 32 + thread % 32 / 16 * 16);
    const float* v = d + 8 * i;
    asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(to),
                 "r"(pack(v[0], v[1])), "r"(pack(v[2], v[3])), "r"(pack(v[4], v[5])), "r"(pack(v[6], v[7]))
                 : "memory");
  }
  if (How != kStoreWithoutFence) fence_async_proxy();
  asm volatile("bar.sync %0, 128;" ::"r"(1 + group) : "memory");
  if (thread == 0) {
    tensor_store<2>(c, {int(blockIdx.y) * kTileN, int(blockIdx.x) * kTileM + group * 64}, s.c[group]);
    bulk_commit();
    bulk_wait_for_reads();
  }
}

template <int Blocks, Schedule How>
__global__ void __launch_bounds__(384, 1)
    specialised_gemm(const __grid_constant__ CUtensorMap c, const __grid_constant__ CUtensorMap a,
                     const __grid_constant__ CUtensorMap b, int k) {
  extern __shared__ unsigned char memory[];
  // The swizzle follows address bits, so the tiles must start where its pattern does.
  Storage& s = *reinterpret_cast<Storage*>(memory + (-shared_address(memory) & 1023));
  if (threadIdx.x == 0) {
    for (int slot = 0; slot < kStages; ++slot) {
      s.full[slot].init(1);
      s.empty[slot].init(8 * Blocks);
    }
  }
  Blocks > 1 ? cluster_sync() : __syncthreads();

  const int group = __shfl_sync(~0u, threadIdx.x / 128, 0);
  if (group == 0) {
    asm volatile("setmaxnreg.dec.sync.aligned.u32 40;");
    if (threadIdx.x < 32 && elect_one()) produce<Blocks>(s, &a, &b, k / kTileK);
  } else {
    asm volatile("setmaxnreg.inc.sync.aligned.u32 232;");
    float d[32] = {};
    pin(d);
    consume<Blocks, How>(s, d, group - 1, k / kTileK);
    pin(d);
    store<How>(s, &c, d, group - 1);
  }
  // A block must outlive the last arrivals at its barriers.
  if (Blocks > 1) cluster_sync();
}

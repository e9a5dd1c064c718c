// Wrappers of Hopper's barriers, fences and bulk copies.
#pragma once

#include <cuda.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include <cstdint>

using bf16 = __nv_bfloat16;
using e4m3 = __nv_fp8_e4m3;
using e5m2 = __nv_fp8_e5m2;

__device__ inline uint32_t shared_address(const void* pointer) { return __cvta_generic_to_shared(pointer); }

__device__ inline uint32_t remote_address(const void* pointer, uint32_t rank) {
  uint32_t address;
  asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(address) : "r"(shared_address(pointer)), "r"(rank));
  return address;
}

// A span of 16 bytes has one chunk to permute, so it stands for no swizzle.
constexpr int kNoSwizzle = 16;

template <int Span>
__device__ uint32_t swizzled(uint32_t offset) {
  return offset ^ ((offset >> 7) % (Span / 16) << 4);
}

__device__ inline bool elect_one() {
  uint32_t elected;
  asm volatile("{ .reg .pred p; elect.sync _|p, 0xffffffff; selp.u32 %0, 1, 0, p; }" : "=r"(elected));
  return elected;
}

__device__ inline uint32_t cluster_rank() {
  uint32_t rank;
  asm("mov.u32 %0, %%cluster_ctarank;" : "=r"(rank));
  return rank;
}

__device__ inline void cluster_sync() {
  asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
}

__device__ inline void fence_async_proxy() { asm volatile("fence.proxy.async.shared::cta;" ::: "memory"); }

struct Barrier {
  uint64_t state;

  // The fences show the new barrier to the copy engine and to the cluster's other blocks.
  __device__ void init(uint32_t count) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(shared_address(this)), "r"(count)
                 : "memory");
    asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
    fence_async_proxy();
  }

  __device__ void arrive() {
    asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(shared_address(this)) : "memory");
  }

  __device__ void arrive_at(uint32_t rank) {
    asm volatile(
        "mbarrier.arrive.release.cluster.shared::cluster.b64 _, [%0];" ::"r"(remote_address(this, rank))
        : "memory");
  }

  __device__ void arrive_expecting(uint32_t bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(shared_address(this)),
                 "r"(bytes)
                 : "memory");
  }

  __device__ void wait(uint32_t parity) {
    for (uint32_t done = 0; !done;)
      asm volatile(
          "{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2; selp.u32 %0, 1, 0, p; }"
          : "=r"(done)
          : "r"(shared_address(this)), "r"(parity)
          : "memory");
  }

  __device__ void wait_for_cluster(uint32_t parity) {
    for (uint32_t done = 0; !done;)
      asm volatile(
          "{ .reg .pred p; mbarrier.try_wait.parity.acquire.cluster.shared::cta.b64 p, [%1], %2; "
          "selp.u32 %0, 1, 0, p; }"
          : "=r"(done)
          : "r"(shared_address(this)), "r"(parity)
          : "memory");
  }
};

__device__ inline void bulk_commit() { asm volatile("cp.async.bulk.commit_group;" ::: "memory"); }
__device__ inline void bulk_wait() { asm volatile("cp.async.bulk.wait_group 0;" ::: "memory"); }
__device__ inline void bulk_wait_for_reads() {
  asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory");
}

__device__ inline void bulk_load(void* to, const void* from, uint32_t bytes, Barrier& barrier) {
  asm volatile(
      "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(
          shared_address(to)),
      "l"(__cvta_generic_to_global(from)), "r"(bytes), "r"(shared_address(&barrier))
      : "memory");
}

template <int Rank>
__device__ void tensor_load(void* tile, const CUtensorMap* map, const int (&at)[5], Barrier& barrier) {
#define TENSOR_LOAD(rank, coordinates)                                                                  \
  if constexpr (Rank == rank)                                                                           \
  asm volatile("cp.async.bulk.tensor." #rank                                                            \
               "d.shared::cluster.global.tile.mbarrier::complete_tx::bytes "                            \
               "[%0], [%1, {" coordinates "}], [%2];" ::"r"(shared_address(tile)),                      \
               "l"(map), "r"(shared_address(&barrier)), "r"(at[0]), "r"(at[1]), "r"(at[2]), "r"(at[3]), \
               "r"(at[4])                                                                               \
               : "memory")
  TENSOR_LOAD(1, "%3");
  TENSOR_LOAD(2, "%3, %4");
  TENSOR_LOAD(3, "%3, %4, %5");
  TENSOR_LOAD(4, "%3, %4, %5, %6");
  TENSOR_LOAD(5, "%3, %4, %5, %6, %7");
#undef TENSOR_LOAD
}

template <int Rank>
__device__ void tensor_store(const CUtensorMap* map, const int (&at)[5], const void* tile) {
#define TENSOR_STORE(rank, coordinates)                                                              \
  if constexpr (Rank == rank)                                                                        \
  asm volatile("cp.async.bulk.tensor." #rank                                                         \
               "d.global.shared::cta.tile.bulk_group "                                               \
               "[%0, {" coordinates "}], [%1];" ::"l"(map),                                          \
               "r"(shared_address(tile)), "r"(at[0]), "r"(at[1]), "r"(at[2]), "r"(at[3]), "r"(at[4]) \
               : "memory")
  TENSOR_STORE(1, "%2");
  TENSOR_STORE(2, "%2, %3");
  TENSOR_STORE(3, "%2, %3, %4");
  TENSOR_STORE(4, "%2, %3, %4, %5");
  TENSOR_STORE(5, "%2, %3, %4, %5, %6");
#undef TENSOR_STORE
}

__device__ inline void tensor_multicast(void* tile, const CUtensorMap* map, int x, int y, Barrier& barrier,
                                        uint16_t blocks) {
  asm volatile(
      "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster "
      "[%0], [%1, {%3, %4}], [%2], %5;" ::"r"(shared_address(tile)),
      "l"(map), "r"(shared_address(&barrier)), "r"(x), "r"(y), "h"(blocks)
      : "memory");
}

__device__ inline void prefetch_map(const CUtensorMap* map) {
  asm volatile("prefetch.tensormap [%0];" ::"l"(map) : "memory");
}

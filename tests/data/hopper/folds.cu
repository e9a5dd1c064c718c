// Bulk reductions and vector atomics. Each folds the rows of a matrix into one row, with a block for each
// row.
#include <type_traits>

#include "ptx.cuh"

enum Op { kAdd, kMin, kMax, kXor };

constexpr int kColumns = 256;

template <class T, Op How>
__global__ void plain_fold(T* total, const T* in, int rows) {
  T value = total[threadIdx.x];
  for (int row = 0; row < rows; ++row) {
    const T next = in[row * kColumns + threadIdx.x];
    if constexpr (How == kAdd) value += next;
    if constexpr (How == kMin) value = next < value ? next : value;
    if constexpr (How == kMax) value = next > value ? next : value;
    if constexpr (How == kXor) value ^= next;
  }
  total[threadIdx.x] = value;
}

template <class T>
__device__ uint32_t stage_row(const T* in) {
  __shared__ alignas(128) T row[kColumns];
  row[threadIdx.x] = in[blockIdx.x * kColumns + threadIdx.x];
  fence_async_proxy();
  __syncthreads();
  return shared_address(row);
}

template <class T, Op How>
__global__ void bulk_fold(T* total, const T* in) {
  const uint32_t row = stage_row(in);
  if (threadIdx.x != 0) return;
#define REDUCE(Type, op, name)                                            \
  if constexpr (std::is_same_v<T, Type> && How == op)                     \
  asm volatile("cp.reduce.async.bulk.global.shared::cta.bulk_group." name \
               " [%0], [%1], %2;" ::"l"(__cvta_generic_to_global(total)), \
               "r"(row), "n"(int(kColumns * sizeof(T)))                   \
               : "memory")
  REDUCE(float, kAdd, "add.f32");
  REDUCE(double, kAdd, "add.f64");
  REDUCE(half, kAdd, "add.noftz.f16");
  REDUCE(bf16, kMax, "max.bf16");
  REDUCE(int, kAdd, "add.s32");
  REDUCE(int, kMin, "min.s32");
  REDUCE(unsigned, kXor, "xor.b32");
#undef REDUCE
  bulk_commit();
  bulk_wait();
}

// The map views the total as a matrix that one box covers.
template <class T, Op How>
__global__ void tensor_fold(const __grid_constant__ CUtensorMap total, const T* in) {
  const uint32_t row = stage_row(in);
  if (threadIdx.x != 0) return;
#define REDUCE(op, name)                                                 \
  if constexpr (How == op)                                               \
  asm volatile("cp.reduce.async.bulk.tensor.2d.global.shared::cta." name \
               ".tile.bulk_group "                                       \
               "[%0, {%2, %2}], [%1];" ::"l"(&total),                    \
               "r"(row), "r"(0)                                          \
               : "memory")
  REDUCE(kAdd, "add");
  REDUCE(kMin, "min");
  REDUCE(kMax, "max");
  REDUCE(kXor, "xor");
#undef REDUCE
  bulk_commit();
  bulk_wait();
}

__global__ void prefetched_fold(float* total, const float* in) {
  __shared__ alignas(16) float row[kColumns];
  __shared__ Barrier full;
  if (threadIdx.x == 0) {
    const float* from = in + blockIdx.x * kColumns;
    asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(__cvta_generic_to_global(from)),
                 "n"(int(sizeof row))
                 : "memory");
    full.init(1);
    full.arrive_expecting(sizeof row);
    bulk_load(row, from, sizeof row, full);
  }
  __syncthreads();
  full.wait(0);
  atomicAdd(total + threadIdx.x, row[threadIdx.x]);
}

template <class Vector>
__global__ void vector_fold(float* total, const float* in) {
  if (threadIdx.x >= kColumns * sizeof(float) / sizeof(Vector)) return;
  atomicAdd(reinterpret_cast<Vector*>(total) + threadIdx.x,
            reinterpret_cast<const Vector*>(in + blockIdx.x * kColumns)[threadIdx.x]);
}

// The load and the store are apart, so the blocks lose each other's sums.
__global__ void unguarded_fold(float* total, const float* in) {
  if (threadIdx.x >= kColumns / 2) return;
  float2& sum = reinterpret_cast<float2*>(total)[threadIdx.x];
  const float2 next = reinterpret_cast<const float2*>(in + blockIdx.x * kColumns)[threadIdx.x];
  sum = make_float2(sum.x + next.x, sum.y + next.y);
}

__global__ void half2_v2_fold(half* total, const half* in) {
  if (threadIdx.x >= kColumns / 4) return;
  uint2 v = reinterpret_cast<const uint2*>(in + blockIdx.x * kColumns)[threadIdx.x];
  asm volatile("atom.global.add.noftz.v2.f16x2 {%0, %1}, [%2], {%0, %1};"
               : "+r"(v.x), "+r"(v.y)
               : "l"(__cvta_generic_to_global(total + 4 * threadIdx.x))
               : "memory");
}

__global__ void half2_v4_fold(half* total, const half* in) {
  if (threadIdx.x >= kColumns / 8) return;
  const uint4 v = reinterpret_cast<const uint4*>(in + blockIdx.x * kColumns)[threadIdx.x];
  asm volatile("red.global.add.noftz.v4.f16x2 [%0], {%1, %2, %3, %4};" ::"l"(
                   __cvta_generic_to_global(total + 8 * threadIdx.x)),
               "r"(v.x), "r"(v.y), "r"(v.z), "r"(v.w)
               : "memory");
}

__global__ void bf16_v4_max(bf16* total, const bf16* in) {
  if (threadIdx.x >= kColumns / 4) return;
  const ushort4 v = reinterpret_cast<const ushort4*>(in + blockIdx.x * kColumns)[threadIdx.x];
  asm volatile("red.global.max.noftz.v4.bf16 [%0], {%1, %2, %3, %4};" ::"l"(
                   __cvta_generic_to_global(total + 4 * threadIdx.x)),
               "h"(v.x), "h"(v.y), "h"(v.z), "h"(v.w)
               : "memory");
}

// Matrix products of single warps, in the rarer types and shapes of mma.sync and wmma.
#include <mma.h>

#include <climits>
#include <type_traits>

#include "gemm.cuh"
#include "ptx.cuh"

namespace wmma = nvcuda::wmma;

// All 8-bit types share the fragments of the m16n8k32 shape.
struct Fragments {
  uint32_t a[4], b[2];

  __device__ Fragments(const void* matrix_a, const void* matrix_b, int k, int front) {
    const int group = threadIdx.x / 4, word = front / 4 + threadIdx.x % 4;
    for (int i = 0; i < 4; ++i)
      a[i] = static_cast<const uint32_t*>(
          matrix_a)[(blockIdx.y * 16 + group + i % 2 * 8) * (k / 4) + word + i / 2 * 4];
    for (int i = 0; i < 2; ++i)
      b[i] = static_cast<const uint32_t*>(matrix_b)[(blockIdx.x * 8 + group) * (k / 4) + word + i * 4];
  }
};

__device__ int accumulator_index(int i, int n) {
  return (blockIdx.y * 16 + threadIdx.x / 4 + i / 2 * 8) * n + blockIdx.x * 8 + threadIdx.x % 4 * 2 + i % 2;
}

#define MMA(types, c, d, f)                             \
  asm("mma.sync.aligned.m16n8k32.row.col." types        \
      " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, " \
      "{%0, %1, %2, %3};"                               \
      : c(d[0]), c(d[1]), c(d[2]), c(d[3])              \
      : "r"(f.a[0]), "r"(f.a[1]), "r"(f.a[2]), "r"(f.a[3]), "r"(f.b[0]), "r"(f.b[1]))

template <class B>
__global__ void fp8_gemm(float* c, const e4m3* a, const B* b, int n, int k) {
  float d[4] = {};
  for (int front = 0; front < k; front += 32) {
    const Fragments f(a, b, k, front);
    if constexpr (std::is_same_v<B, e4m3>)
      MMA("f32.e4m3.e4m3.f32", "+f", d, f);
    else
      MMA("f32.e4m3.e5m2.f32", "+f", d, f);
  }
  for (int i = 0; i < 4; ++i) c[accumulator_index(i, n)] = d[i];
}

// All products have one sign, so it does not matter at which of them a sum is clamped.
__global__ void plain_saturating(int* c, const uint8_t* a, const int8_t* b, int n, int k) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  long long sum = c[i];
  for (int j = 0; j < k; ++j) sum += a[i / n * k + j] * b[i % n * k + j];
  c[i] = sum > INT_MAX ? INT_MAX : sum < INT_MIN ? INT_MIN : sum;
}

template <bool Saturate>
__global__ void integer_gemm(int* c, const uint8_t* a, const int8_t* b, int n, int k) {
  int d[4];
  for (int i = 0; i < 4; ++i) d[i] = c[accumulator_index(i, n)];
  for (int front = 0; front < k; front += 32) {
    const Fragments f(a, b, k, front);
    if constexpr (Saturate)
      MMA("satfinite.s32.u8.s8.s32", "+r", d, f);
    else
      MMA("s32.u8.s8.s32", "+r", d, f);
  }
  for (int i = 0; i < 4; ++i) c[accumulator_index(i, n)] = d[i];
}

template <class C, class T, int M, int N, int K>
__global__ void wmma_gemm(C* c, const T* a, const T* b, int n, int k) {
  constexpr bool tf32 = std::is_same_v<T, float>;
  using Element = std::conditional_t<tf32, wmma::precision::tf32, T>;
  wmma::fragment<wmma::matrix_a, M, N, K, Element, wmma::row_major> left;
  wmma::fragment<wmma::matrix_b, M, N, K, Element, wmma::col_major> right;
  wmma::fragment<wmma::accumulator, M, N, K, C> sum;
  wmma::fill_fragment(sum, C(0));
  for (int front = 0; front < k; front += K) {
    wmma::load_matrix_sync(left, a + blockIdx.y * M * k + front, k);
    wmma::load_matrix_sync(right, b + blockIdx.x * N * k + front, k);
    if constexpr (tf32) {
      for (float& value : left.x) value = wmma::__float_to_tf32(value);
      for (float& value : right.x) value = wmma::__float_to_tf32(value);
    }
    wmma::mma_sync(sum, left, right, sum);
  }
  wmma::store_matrix_sync(c + blockIdx.y * M * n + blockIdx.x * N, sum, n, wmma::mem_row_major);
}

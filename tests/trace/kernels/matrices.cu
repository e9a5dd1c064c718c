// One warp multiplies a row-major 16xK matrix by a row-major Kx8 one.

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <type_traits>

__device__ unsigned shared_address(const void* pointer) { return __cvta_generic_to_shared(pointer); }

template <class T, int kPitch>
__global__ void through_ldmatrix(float* c, const float* a, const float* b) {
  __shared__ __align__(16) T left[16][kPitch], right[16][8];
  const int lane = threadIdx.x;
  for (int i = lane; i < 256; i += 32) left[i / 16][i % 16] = a[i];
  for (int i = lane; i < 128; i += 32) right[i / 8][i % 8] = b[i];
  __syncwarp();
  unsigned x[4], y[2];
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(x[0]), "=r"(x[1]), "=r"(x[2]), "=r"(x[3])
               : "r"(shared_address(&left[lane % 16][lane / 16 * 8])));
  asm volatile("ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 {%0, %1}, [%2];"
               : "=r"(y[0]), "=r"(y[1])
               : "r"(shared_address(right[lane])));  // lanes 16 to 31 point outside, and are not asked
  float2 top, bottom;
  if constexpr (std::is_same_v<T, __half>) {
    unsigned sums[2];
    asm("mma.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16 {%0, %1}, {%2, %3, %4, %5}, {%6, %7}, {%8, %8};"
        : "=r"(sums[0]), "=r"(sums[1])
        : "r"(x[0]), "r"(x[1]), "r"(x[2]), "r"(x[3]), "r"(y[0]), "r"(y[1]), "r"(0));
    top = __half22float2(reinterpret_cast<__half2&>(sums[0]));
    bottom = __half22float2(reinterpret_cast<__half2&>(sums[1]));
  } else {
    asm("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9},"
        "{%10, %10, %10, %10};"
        : "=f"(top.x), "=f"(top.y), "=f"(bottom.x), "=f"(bottom.y)
        : "r"(x[0]), "r"(x[1]), "r"(x[2]), "r"(x[3]), "r"(y[0]), "r"(y[1]), "f"(0.0F));
  }
  reinterpret_cast<float2*>(c)[lane] = top;
  reinterpret_cast<float2*>(c)[lane + 32] = bottom;
}
template __global__ void through_ldmatrix<__half, 16>(float*, const float*, const float*);
template __global__ void through_ldmatrix<__nv_bfloat16, 24>(float*, const float*, const float*);

__global__ void in_tf32(float* c, const float* a, const float* b) {
  const int row = threadIdx.x / 4, k = threadIdx.x % 4;
  const auto bits = [](float value) { return __float_as_uint(value); };
  float* mine = c + 2 * threadIdx.x;
  asm("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9},"
      "{%0, %1, %2, %3};"
      : "+f"(mine[0]), "+f"(mine[1]), "+f"(mine[64]), "+f"(mine[65])
      : "r"(bits(a[row * 8 + k])), "r"(bits(a[(row + 8) * 8 + k])), "r"(bits(a[row * 8 + k + 4])),
        "r"(bits(a[(row + 8) * 8 + k + 4])), "r"(bits(b[k * 8 + row])), "r"(bits(b[(k + 4) * 8 + row])));
}

__global__ void in_f64(float* c, const float* a, const float* b) {
  for (int i = threadIdx.x; i < 64; i += 32) {
    double first = 0, second = 0;
    asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
        : "+d"(first), "+d"(second)
        : "d"(double{a[i]}), "d"(double{b[i % 4 * 8 + threadIdx.x / 4]}));
    c[2 * i] = first;
    c[2 * i + 1] = second;
  }
}

__global__ void in_bytes(float* c, const float* a, const float* b) {
  const int row = threadIdx.x / 4, k = threadIdx.x % 4 * 4;
  const auto pack = [](const float* first, int stride) {
    unsigned word = 0;
    for (int i = 0; i < 4; ++i) word |= (static_cast<int>(first[i * stride]) & 0xFFU) << (8 * i);
    return word;
  };
  int sums[4] = {};
  asm("mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9},"
      "{%0, %1, %2, %3};"
      : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])
      : "r"(pack(a + row * 32 + k, 1)), "r"(pack(a + (row + 8) * 32 + k, 1)),
        "r"(pack(a + row * 32 + k + 16, 1)), "r"(pack(a + (row + 8) * 32 + k + 16, 1)),
        "r"(pack(b + k * 8 + row, 8)), "r"(pack(b + (k + 16) * 8 + row, 8)));
  for (int i = 0; i < 4; ++i) c[i / 2 * 64 + 2 * threadIdx.x + i % 2] = sums[i];
}

// Transposes an 8x8 matrix of 16-bit elements twice: into the first half of `out`, and into the second.
__global__ void turn(unsigned* out, const unsigned* in) {
  __shared__ __align__(16) unsigned tile[32];
  const int lane = threadIdx.x;
  asm volatile(
      "stmatrix.sync.aligned.m8n8.x1.trans.shared.b16 [%0], {%1};" ::"r"(shared_address(&tile[lane % 8 * 4])),
      "r"(in[lane])
      : "memory");
  __syncwarp();
  out[lane] = tile[lane];
  asm("movmatrix.sync.aligned.m8n8.trans.b16 %0, %1;" : "=r"(out[32 + lane]) : "r"(in[lane]));
}

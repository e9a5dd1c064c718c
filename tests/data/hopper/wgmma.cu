// One warpgroup multiplies tiles that it lays out itself, in each layout that a descriptor can name.
#include <type_traits>

#include "gemm.cuh"
#include "wgmma.cuh"

enum Option {
  kRegisterA = 1,
  kTransposeA = 2,
  kTransposeB = 4,
  kNegateA = 8,
  kNegateB = 16,
  kNoProxyFence = 32,
  kNoBarrier = 64,
  kWrongSwizzle = 128,
};

// A tile is 128 bytes deep in k, and each instruction takes 32 of them.
[[maybe_unused]] constexpr int kDepthBytes = 128, kSteps = 4;

// The tile is cut into panels that are `Span` bytes wide along its contiguous axis.
template <class T, int Rows, int Span, bool Transposed>
struct alignas(1024) Tile {
  static constexpr int kDepth = kDepthBytes / sizeof(T);
  static constexpr int kPanelBytes = (Transposed ? kDepth : Rows) * Span;
  unsigned char bytes[Rows * kDepthBytes];

  static __device__ uint32_t offset(int row, int k) {
    const int line = Transposed ? k : row, along = (Transposed ? row : k) * sizeof(T);
    return along / Span * kPanelBytes + line * Span + along % Span;
  }

  template <int Swizzle = Span>
  __device__ void fill(const T* from, int pitch) {
#pragma unroll 2
    for (int i = threadIdx.x; i < Rows * kDepth; i += 128) {
      const int row = i / kDepth, k = i % kDepth;
      *reinterpret_cast<T*>(bytes + swizzled<Swizzle>(offset(row, k))) = from[row * pitch + k];
    }
  }

  __device__ uint64_t descriptor(int step) const {
    const uint32_t start = shared_address(bytes) + offset(0, step * kDepth / kSteps);
    // A transposed tile without a swizzle is the one case in which the two strides trade places.
    if (Transposed && Span == kNoSwizzle) return matrix_descriptor<Span>(start, 8 * Span, kPanelBytes);
    return matrix_descriptor<Span>(start, Transposed || Span == kNoSwizzle ? kPanelBytes : 16, 8 * Span);
  }
};

template <class Form>
__device__ typename Form::C element(const typename Form::Register (&d)[Form::kRegisters], int i) {
  if constexpr (std::is_same_v<typename Form::C, half>)
    return __ushort_as_half(d[i / 2] >> i % 2 * 16);
  else
    return d[i];
}

template <class Form, int Span, int Options = 0>
__global__ void __launch_bounds__(128)
    wgmma_gemm(typename Form::C* c, const typename Form::A* a, const typename Form::B* b, int n, int k) {
  constexpr int transpose_a = (Options & kTransposeA) != 0, transpose_b = (Options & kTransposeB) != 0;
  constexpr int sign_a = Options & kNegateA ? -1 : 1, sign_b = Options & kNegateB ? -1 : 1;
  using TileA = Tile<typename Form::A, 64, Span, transpose_a>;
  __shared__ TileA tile_a;
  __shared__ Tile<typename Form::B, Form::kN, Span, transpose_b> tile_b;
  const int top = blockIdx.y * 64, left = blockIdx.x * Form::kN;
  const int row = top + threadIdx.x / 32 * 16 + threadIdx.x % 32 / 4, quad = threadIdx.x % 4;

  // The first instruction must discard these ones.
  typename Form::Register d[Form::kRegisters];
#pragma unroll
  for (auto& value : d) value = 1;

  for (int front = 0; front < k; front += TileA::kDepth) {
    [[maybe_unused]] uint32_t fragments[kSteps][4];
    if constexpr (Options & kRegisterA) {
#pragma unroll
      for (int i = 0; i < kSteps * 4; ++i)
        fragments[i / 4][i % 4] =
            reinterpret_cast<const uint32_t*>(a + (row + i % 2 * 8) * k + front)[i / 2 * 4 + quad];
      pin(fragments);
    } else {
      tile_a.fill(a + top * k + front, k);
    }
    tile_b.template fill<(Options & kWrongSwizzle ? Span / 2 : Span)>(b + left * k + front, k);
    if (!(Options & kNoProxyFence)) fence_async_proxy();
    if (!(Options & kNoBarrier)) __syncthreads();

    pin(d);
    wgmma_fence();
#pragma unroll
    for (int step = 0; step < kSteps; ++step) {
      const int keep = front > 0 || step > 0;
      if constexpr (Options & kRegisterA)
        Form::template run<sign_a, sign_b, 0, transpose_b>(d, fragments[step], tile_b.descriptor(step), keep);
      else
        Form::template run<sign_a, sign_b, transpose_a, transpose_b>(d, tile_a.descriptor(step),
                                                                     tile_b.descriptor(step), keep);
    }
    wgmma_commit();
    wgmma_wait<0>();
    pin(d);
    __syncthreads();
  }

  // The sign is undone here, so that negated variants share the reference.
#pragma unroll
  for (int i = 0; i < Form::kN / 2; ++i) {
    const auto value = element<Form>(d, i);
    c[(row + i / 2 % 2 * 8) * n + left + i / 4 * 8 + quad * 2 + i % 2] = sign_a == sign_b ? value : -value;
  }
}

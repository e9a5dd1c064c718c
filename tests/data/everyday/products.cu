// c = a * b, for square row-major matrices.

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <mma.h>

using namespace nvcuda;

template <class Sum, class T>
__global__ void naive(Sum* c, const T* a, const T* b, int n) {
  const int row = blockIdx.y * 16 + threadIdx.y, col = blockIdx.x * 16 + threadIdx.x;
  Sum sum = 0;
  for (int k = 0; k < n; ++k) sum += static_cast<Sum>(a[row * n + k]) * static_cast<Sum>(b[k * n + col]);
  c[row * n + col] = sum;
}

template <class Sum, class T>
__global__ void tiled(Sum* c, const T* a, const T* b, int n) {
  __shared__ T left[16][16], right[16][16];
  const int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * 16 + y, col = blockIdx.x * 16 + x;
  Sum sum = 0;
  for (int start = 0; start < n; start += 16) {
    left[y][x] = a[row * n + start + x];
    right[y][x] = b[(start + y) * n + col];
    __syncthreads();
    for (int k = 0; k < 16; ++k) sum += static_cast<Sum>(left[y][k]) * static_cast<Sum>(right[k][x]);
    __syncthreads();
  }
  c[row * n + col] = sum;
}

// A thread makes 8 results, one below the other. Blocks have 512 threads and a tile of 64x64.
__global__ void column_each(float* c, const float* a, const float* b, int n) {
  __shared__ float left[64 * 8], right[8 * 64];
  const int col = threadIdx.x % 64, top = threadIdx.x / 64 * 8;
  a += blockIdx.y * 64 * n;
  b += blockIdx.x * 64;
  float sums[8] = {};
  for (int start = 0; start < n; start += 8, a += 8, b += 8 * n) {
    left[threadIdx.x] = a[threadIdx.x / 8 * n + threadIdx.x % 8];
    right[threadIdx.x] = b[threadIdx.x / 64 * n + col];
    __syncthreads();
    for (int k = 0; k < 8; ++k) {
      const float factor = right[k * 64 + col];
      for (int i = 0; i < 8; ++i) sums[i] += left[(top + i) * 8 + k] * factor;
    }
    __syncthreads();
  }
  for (int i = 0; i < 8; ++i) c[(blockIdx.y * 64 + top + i) * n + blockIdx.x * 64 + col] = sums[i];
}

// A thread makes 4x4 results. Blocks have 256 threads and a tile of 64x64.
template <int kPadding>
__global__ void __launch_bounds__(256) square_each(float* c, const float* a, const float* b, int n) {
  __shared__ __align__(16) float left[16][64 + kPadding], right[16][64];
  const int x = threadIdx.x % 16 * 4, y = threadIdx.x / 16 * 4;
  float sums[4][4] = {};
  for (int start = 0; start < n; start += 16) {
    const int row = threadIdx.x / 4, k0 = threadIdx.x % 4 * 4;
    const float4 part = *reinterpret_cast<const float4*>(&a[(blockIdx.y * 64 + row) * n + start + k0]);
    left[k0][row] = part.x, left[k0 + 1][row] = part.y, left[k0 + 2][row] = part.z, left[k0 + 3][row] = part.w;
    *reinterpret_cast<float4*>(&right[y / 4][x]) =
        *reinterpret_cast<const float4*>(&b[(start + y / 4) * n + blockIdx.x * 64 + x]);
    __syncthreads();
    for (int k = 0; k < 16; ++k) {
      for (int i = 0; i < 4; ++i) {
        for (int j = 0; j < 4; ++j) sums[i][j] += left[k][y + i] * right[k][x + j];
      }
    }
    __syncthreads();
  }
  for (int i = 0; i < 4; ++i) {
    for (int j = 0; j < 4; ++j) c[(blockIdx.y * 64 + y + i) * n + blockIdx.x * 64 + x + j] = sums[i][j];
  }
}

// One warp for each 16x16 tile.
template <class T>
__global__ void tensor_cores(float* c, const T* a, const T* b, int n) {
  wmma::fragment<wmma::matrix_a, 16, 16, 16, T, wmma::row_major> left;
  wmma::fragment<wmma::matrix_b, 16, 16, 16, T, wmma::row_major> right;
  wmma::fragment<wmma::accumulator, 16, 16, 16, float> sums;
  wmma::fill_fragment(sums, 0);
  for (int k = 0; k < n; k += 16) {
    wmma::load_matrix_sync(left, a + blockIdx.y * 16 * n + k, n);
    wmma::load_matrix_sync(right, b + k * n + blockIdx.x * 16, n);
    wmma::mma_sync(sums, left, right, sums);
  }
  wmma::store_matrix_sync(c + blockIdx.y * 16 * n + blockIdx.x * 16, sums, n, wmma::mem_row_major);
}

// The same through shared memory, where the tiles lie by rows or by columns.
template <class T, class Layout, int kPitch>
__global__ void staged_tensor_cores(float* c, const T* a, const T* b, int n) {
  constexpr bool kByRows = std::is_same_v<Layout, wmma::row_major>;
  constexpr wmma::layout_t kLayout = kByRows ? wmma::mem_row_major : wmma::mem_col_major;
  __shared__ __align__(32) T left_tile[16 * kPitch], right_tile[16 * kPitch];
  __shared__ __align__(32) float sum_tile[16 * kPitch];
  const auto slot = [](int i) { return kByRows ? i / 16 * kPitch + i % 16 : i % 16 * kPitch + i / 16; };
  wmma::fragment<wmma::matrix_a, 16, 16, 16, T, Layout> left;
  wmma::fragment<wmma::matrix_b, 16, 16, 16, T, Layout> right;
  wmma::fragment<wmma::accumulator, 16, 16, 16, float> sums;
  for (int i = threadIdx.x; i < 256; i += 32) sum_tile[slot(i)] = 0;
  __syncthreads();
  wmma::load_matrix_sync(sums, sum_tile, kPitch, kLayout);
  for (int k = 0; k < n; k += 16) {
    for (int i = threadIdx.x; i < 256; i += 32) {
      left_tile[slot(i)] = a[(blockIdx.y * 16 + i / 16) * n + k + i % 16];
      right_tile[slot(i)] = b[(k + i / 16) * n + blockIdx.x * 16 + i % 16];
    }
    __syncthreads();
    wmma::load_matrix_sync(left, left_tile, kPitch);
    wmma::load_matrix_sync(right, right_tile, kPitch);
    wmma::mma_sync(sums, left, right, sums);
    __syncthreads();
  }
  wmma::store_matrix_sync(sum_tile, sums, kPitch, kLayout);
  __syncthreads();
  for (int i = threadIdx.x; i < 256; i += 32) c[(blockIdx.y * 16 + i / 16) * n + blockIdx.x * 16 + i % 16] = sum_tile[slot(i)];
}

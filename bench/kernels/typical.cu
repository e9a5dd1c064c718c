// Ordinary kernels, from those that only move memory to those that mostly compute. All work on `side` squared
// floats.

#include <cuda_pipeline.h>

__global__ void copy(float* out, const float* in, int side) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < side * side) out[i] = in[i];
}

__global__ void transpose(float* out, const float* in, int side) {
  __shared__ float tile[32][33];
  const int x = threadIdx.x;
  for (int y = threadIdx.y; y < 32; y += 8)
    tile[y][x] = in[(blockIdx.y * 32 + y) * side + blockIdx.x * 32 + x];
  __syncthreads();
  for (int y = threadIdx.y; y < 32; y += 8)
    out[(blockIdx.x * 32 + y) * side + blockIdx.y * 32 + x] = tile[x][y];
}

__global__ void tree_sum(float* out, const float* in, int) {
  __shared__ float parts[256];
  parts[threadIdx.x] = in[blockIdx.x * 256 + threadIdx.x];
  for (int half = blockDim.x / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) parts[threadIdx.x] += parts[threadIdx.x + half];
  }
  if (threadIdx.x == 0) out[blockIdx.x] = parts[0];
}

__global__ void softmax(float* out, const float* in, int) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const float mine = expf(in[i]);
  float total = mine;
  for (int gap = 16; gap > 0; gap /= 2) total += __shfl_xor_sync(~0U, total, gap);
  out[i] = mine / total;
}

// Each thread makes kEach x kEach results.
template <int kEach>
__global__ void product(float* out, const float* in, int side) {
  constexpr int kTile = 16 * kEach;
  __shared__ float a[16][kTile], b[16][kTile];
  const int x = threadIdx.x * kEach, y = threadIdx.y * kEach;
  float sums[kEach][kEach] = {};
  for (int base = 0; base < side; base += 16) {
    for (int i = 0; i < kEach; ++i) {
      a[threadIdx.y][x + i] = in[(base + threadIdx.y) * side + blockIdx.y * kTile + x + i];
      b[threadIdx.y][x + i] = in[(base + threadIdx.y) * side + blockIdx.x * kTile + x + i];
    }
    __syncthreads();
#pragma unroll
    for (int k = 0; k < 16; ++k) {
#pragma unroll
      for (int i = 0; i < kEach * kEach; ++i)
        sums[i / kEach][i % kEach] += a[k][y + i / kEach] * b[k][x + i % kEach];
    }
    __syncthreads();
  }
#pragma unroll
  for (int i = 0; i < kEach * kEach; ++i) {
    out[(blockIdx.y * kTile + y + i / kEach) * side + blockIdx.x * kTile + x + i % kEach] =
        sums[i / kEach][i % kEach];
  }
}
template __global__ void product<1>(float*, const float*, int);
template __global__ void product<8>(float*, const float*, int);

__global__ void pipeline(float* out, const float* in, int side) {
  __shared__ float4 stages[2][256];
  const auto* tiles = reinterpret_cast<const float4*>(in) + threadIdx.x;
  float sum = 0;
  for (int tile = 0; tile <= side * side / 1024; ++tile) {
    if (tile < side * side / 1024)
      __pipeline_memcpy_async(&stages[tile % 2][threadIdx.x], tiles + tile * 256, 16);
    __pipeline_commit();
    __pipeline_wait_prior(1);
    __syncthreads();
    if (tile > 0) {
      const float4 four = stages[(tile - 1) % 2][255 - threadIdx.x];
      sum += four.x * four.y + four.z * four.w;
    }
    __syncthreads();
  }
  out[threadIdx.x] = sum;
}

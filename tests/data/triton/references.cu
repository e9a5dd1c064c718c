// Plain references for the Triton kernels. Each thread computes one element of the output.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include <cstdint>

__device__ int thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

// The inputs are small whole numbers, so a float holds every sum exactly.
template <class C, class T, bool TransposedB>
__global__ void product(C* c, const T* a, const T* b, int n, int k) {
  const int row = thread_index() / n, column = thread_index() % n;
  float sum = 0;
  for (int j = 0; j < k; ++j)
    sum += float(a[row * k + j]) * float(b[TransposedB ? column * k + j : j * n + column]);
  c[thread_index()] = C(sum);
}

// The scores are small, so their exponentials need no shift.
__global__ void attention(half* out, const half* q, const half* k, const half* v, int n, int d, float scale) {
  const int row = thread_index() / d, feature = thread_index() % d;
  float total = 0, weight = 0;
  for (int key = row / n * n; key <= row; ++key) {
    float score = 0;
    for (int j = 0; j < d; ++j) score += float(q[row * d + j]) * float(k[key * d + j]);
    const float share = expf(score * scale);
    total += share * float(v[key * d + feature]);
    weight += share;
  }
  out[thread_index()] = total / weight;
}

// From here on, a block takes a row.
__global__ void softmax(float* out, const float* x) {
  float sum = 0;
  for (int j = 0; j < blockDim.x; ++j) sum += expf(x[blockIdx.x * blockDim.x + j]);
  out[thread_index()] = expf(x[thread_index()]) / sum;
}

__global__ void layer_norm(half* out, const half* x, const half* gain, const half* bias, float epsilon) {
  const int n = blockDim.x;
  const half* row = x + blockIdx.x * n;
  float sum = 0, squares = 0;
  for (int j = 0; j < n; ++j) sum += float(row[j]);
  const float mean = sum / n;
  for (int j = 0; j < n; ++j) squares += (float(row[j]) - mean) * (float(row[j]) - mean);
  const float normal = (float(row[threadIdx.x]) - mean) / sqrtf(squares / n + epsilon);
  out[thread_index()] = normal * float(gain[threadIdx.x]) + float(bias[threadIdx.x]);
}

__global__ void sort(float* out, const float* x) {
  const float* row = x + blockIdx.x * blockDim.x;
  const float own = row[threadIdx.x];
  int rank = 0;
  for (int j = 0; j < blockDim.x; ++j) rank += row[j] < own || (row[j] == own && j < threadIdx.x);
  out[blockIdx.x * blockDim.x + rank] = own;
}

__global__ void cumsum(int* out, const int* x) {
  int sum = 0;
  for (int j = 0; j <= threadIdx.x; ++j) sum += x[blockIdx.x * blockDim.x + j];
  out[thread_index()] = sum;
}

__global__ void histogram(int* bins, const int* x, int n) {
  for (int j = 0; j < n; ++j) bins[thread_index()] += x[j] == thread_index();
}

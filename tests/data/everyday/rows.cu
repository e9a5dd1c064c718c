// A softmax and a layer norm of each row, and a GELU in 16-bit floats.

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cfloat>

__global__ void softmax_plain(float* out, const float* in, int cols) {
  const float* row = in + blockIdx.x * cols;
  float most = -FLT_MAX, sum = 0;
  for (int i = 0; i < cols; ++i) most = fmaxf(most, row[i]);
  for (int i = 0; i < cols; ++i) sum += expf(row[i] - most);
  for (int i = threadIdx.x; i < cols; i += blockDim.x) out[blockIdx.x * cols + i] = expf(row[i] - most) / sum;
}

template <class Combine>
__device__ float over_block(float value, Combine combine) {
  __shared__ float partial[4];
  for (int mask = 16; mask > 0; mask /= 2) value = combine(value, __shfl_xor_sync(~0U, value, mask));
  __syncthreads();
  if (threadIdx.x % 32 == 0) partial[threadIdx.x / 32] = value;
  __syncthreads();
  return combine(combine(partial[0], partial[1]), combine(partial[2], partial[3]));
}

__global__ void softmax_online(float* __restrict__ out, const float* __restrict__ in, int cols) {
  const float* row = in + blockIdx.x * cols;
  float most = -INFINITY, sum = 0;
  for (int i = threadIdx.x; i < cols; i += blockDim.x) {
    const float next = fmaxf(most, row[i]);
    sum = sum * __expf(most - next) + __expf(row[i] - next);
    most = next;
  }
  const float most_of_all = over_block(most, [](float a, float b) { return fmaxf(a, b); });
  sum = over_block(sum * __expf(most - most_of_all), [](float a, float b) { return a + b; });
  for (int i = threadIdx.x; i < cols; i += blockDim.x) {
    __stcs(&out[blockIdx.x * cols + i], __fdividef(__expf(__ldcs(&row[i]) - most_of_all), sum));
  }
}

__global__ void norm_plain(float* out, const float* in, int cols) {
  const float* row = in + blockIdx.x * cols;
  double sum = 0, squares = 0;
  for (int i = 0; i < cols; ++i) sum += row[i], squares += row[i] * row[i];
  const double mean = sum / cols, deviation = sqrt(squares / cols - mean * mean + 1e-5);
  for (int i = threadIdx.x; i < cols; i += blockDim.x) out[blockIdx.x * cols + i] = (row[i] - mean) / deviation;
}

__global__ void norm_staged(float* out, const float* in, int cols) {
  extern __shared__ float row[];
  const auto add = [](float a, float b) { return a + b; };
  float sum = 0, squares = 0;
  for (int i = threadIdx.x; i < cols; i += blockDim.x) sum += row[i] = in[blockIdx.x * cols + i];
  const float mean = over_block(sum, add) / cols;
  for (int i = threadIdx.x; i < cols; i += blockDim.x) squares += (row[i] - mean) * (row[i] - mean);
  const float scale = rsqrtf(over_block(squares, add) / cols + 1e-5F);
  for (int i = threadIdx.x; i < cols; i += blockDim.x) out[blockIdx.x * cols + i] = (row[i] - mean) * scale;
}

__global__ void gelu_plain(__half* out, const __half* in, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = __half2float(in[i]) * 0.5F * (1 + erff(__half2float(in[i]) * 0.70710678F));
}

__global__ void gelu_half2(__half* out, const __half* in, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n / 2) return;
  const __half2 x = reinterpret_cast<const __half2*>(in)[i], one = __float2half2_rn(1);
  reinterpret_cast<__half2*>(out)[i] = __h2div(x, __hadd2(one, h2exp(__hmul2(x, __float2half2_rn(-1.702F)))));
}

struct alignas(16) Eight {
  __half values[8];
};

__global__ void gelu_bf16(__half* out, const __half* in, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n / 8) return;
  Eight eight = reinterpret_cast<const Eight*>(in)[i];
  for (int k = 0; k < 8; k += 2) {
    const __nv_bfloat162 x = __floats2bfloat162_rn(eight.values[k], eight.values[k + 1]);
    const __nv_bfloat162 cubic = __hfma2(__hmul2(x, x), __hmul2(x, __float2bfloat162_rn(0.044715F)), x);
    eight.values[k] = 0.5F * __low2float(x) * (1 + tanhf(0.79788456F * __low2float(cubic)));
    eight.values[k + 1] = 0.5F * __high2float(x) * (1 + tanhf(0.79788456F * __high2float(cubic)));
  }
  reinterpret_cast<Eight*>(out)[i] = eight;
}

// A file as people really have them: headers, namespaces, host code and a main beside the kernels.

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cstdint>
#include <cstdio>
#include <vector>

#include "scale.cuh"

enum class Mode : short { plain, negated };

struct Range {
  const float* data;
  long count;
  float weights[2];
  struct {
    char shift;
    double gain;
  } inner;
};

// Its members cannot be read from outside.
class Opaque {
 public:
  __device__ Opaque(const float* data, int offset) : data_(data), offset_(offset) {}
  __device__ float at(int i) const { return data_[i] + static_cast<float>(offset_); }

 private:
  const float* data_;
  int offset_;
};

// Every kernel of "arguments" gives 3 * in + 1 if it is handed the right values.
__global__ void plain(float* out, const float* in) { out[threadIdx.x] = 3 * in[threadIdx.x] + 1; }

namespace deep {
template <class T>
__global__ void scalars(T* out, const T* in, float f, double d, __half h, __nv_bfloat16 b, int8_t small, uint64_t huge,
                        bool on, Mode mode, const int* none) {
  const bool right = f == 2 && d == 0.1 && __half2float(h) == 1.5F && __bfloat162float(b) == -2 && small == -3 &&
                     huge == UINT64_MAX && on && mode == Mode::negated && none == nullptr;
  out[threadIdx.x] = right ? 3 * in[threadIdx.x] + 1 : 0;
}
}  // namespace deep

extern "C" __global__ void by_struct(float* out, Range range) {
  const bool right = range.count == 32 && range.weights[1] == 1 && range.inner.shift == 7 && range.inner.gain == 3;
  out[threadIdx.x] = right ? range.weights[0] * range.data[threadIdx.x] + 1 : 0;
}

static __global__ void by_class(float* out, Opaque opaque) { out[threadIdx.x] = 3 * opaque.at(threadIdx.x) - 5; }

__global__ void by_header(float* out, const float* in) { out[threadIdx.x] = scaled<FACTOR>(in[threadIdx.x]) + 1; }

__global__ void gather(int* out, const int* table, const int* index, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = table[index[i]];
}

__global__ void gather_staged(int* out, const int* table, const int* index, int n) {
  extern __shared__ int staged[];
  for (int i = threadIdx.x; i < n; i += blockDim.x) staged[i] = table[i];
  __syncthreads();
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = staged[index[i]];
}

// Stops the card if it ever meets its own output.
__global__ void mark_once(int* marks) {
  if (marks[threadIdx.x]++ != 0) __trap();
}

int main() {
  const std::vector<float> unused(3);
  by_class<<<1, 1>>>(nullptr, *reinterpret_cast<const Opaque*>(unused.data()));
  std::printf("%zu\n", unused.size());
}

// The language at large: arithmetic, control flow, calls, and each kind of memory.

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cassert>
#include <cstdio>

#include "formulas.cuh"

template <class T>
__global__ void integer_formulas(T* out, const T* a, const T* b) {
  formulas::of_integers(out + threadIdx.x * formulas::kCount, a[threadIdx.x], b[threadIdx.x]);
}
template __global__ void integer_formulas(signed char*, const signed char*, const signed char*);
template __global__ void integer_formulas(short*, const short*, const short*);
template __global__ void integer_formulas(unsigned short*, const unsigned short*, const unsigned short*);
template __global__ void integer_formulas(int*, const int*, const int*);
template __global__ void integer_formulas(unsigned*, const unsigned*, const unsigned*);
template __global__ void integer_formulas(long*, const long*, const long*);
template __global__ void integer_formulas(unsigned long*, const unsigned long*, const unsigned long*);

template <class T>
__global__ void float_formulas(T* out, const T* a, const T* b) {
  formulas::of_floats(out + threadIdx.x * formulas::kCount, a[threadIdx.x], b[threadIdx.x]);
}
template __global__ void float_formulas(float*, const float*, const float*);
template __global__ void float_formulas(double*, const double*, const double*);

// max(a * b + a, b) / 2, in pairs and through the toolkit's own division.
__global__ void halves(float2* out, const float2* a, const float2* b) {
  const __half2 x = __float22half2_rn(a[threadIdx.x]);
  const __half2 y = __float22half2_rn(b[threadIdx.x]);
  out[threadIdx.x] = __half22float2(__hmax2(__hfma2(x, y, x), y) / __float2half2_rn(2));
}

__global__ void bfloats(float2* out, const float2* a, const float2* b) {
  const __nv_bfloat162 x = __float22bfloat162_rn(a[threadIdx.x]);
  const __nv_bfloat162 y = __float22bfloat162_rn(b[threadIdx.x]);
  out[threadIdx.x] = __bfloat1622float2(__hmax2(x * y + x, y) / __float2bfloat162_rn(2));
}

__global__ void collatz(int* steps) {
  int count = 0;
  for (unsigned n = threadIdx.x + 1; n != 1; ++count) {
    switch (n % 4) {
      case 0: n /= 4, ++count; continue;
      case 2: n /= 2; break;
      default: n = 3 * n + 1;
    }
  }
  steps[threadIdx.x] = count;
}

__device__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

__global__ void recursive(int* out) { out[threadIdx.x] = fibonacci(threadIdx.x % 12); }

struct Pair {
  int first;
  double second;
};

__device__ __noinline__ Pair twice(Pair pair, int* calls) {
  return ++*calls, Pair{2 * pair.first, 2 * pair.second};
}
__device__ __noinline__ Pair negated(Pair pair, int* calls) {
  return ++*calls, Pair{-pair.first, -pair.second};
}
__device__ Pair (*functions[2])(Pair, int*) = {twice, negated};

// The counter is local, shared or global by turns, so the callee needs generic addresses.
__global__ void through_pointers(double* out, int* global_calls) {
  __shared__ int shared_calls[32];
  const int t = threadIdx.x;
  int local_calls;
  int* calls = t % 3 == 0 ? &local_calls : t % 3 == 1 ? &shared_calls[t] : &global_calls[t];
  *calls = 100;
  const Pair pair = functions[t % 2](twice({t, 0.25}, calls), calls);
  out[t] = pair.first + pair.second + *calls;
}

__constant__ float weights[4] = {1, -2, 3.5F};
__device__ int table[3] = {10, 20, 30};
__device__ int* middle = &table[1];

struct Arguments {
  char tag;
  float* out;
  short offsets[6];
};

__global__ void variables(Arguments arguments) {
  const int t = threadIdx.x;
  arguments.out[t] = weights[t % 4] + middle[t % 2] + arguments.offsets[t % 6] + arguments.tag;
  __syncthreads();
  table[1] = 0;
}

__global__ void sort_in_local_memory(int* rows, int length) {
  int row[16];
  for (int i = 0; i < length; ++i) {
    const int value = rows[threadIdx.x * length + i];
    int at = i;
    for (; at > 0 && row[at - 1] > value; --at) row[at] = row[at - 1];
    row[at] = value;
  }
  for (int i = 0; i < length; ++i) rows[threadIdx.x * length + i] = row[i];
}

__global__ void talkative(long long* ticks, int limit) {
  const long long start = clock64();
  printf("thread %d\n", threadIdx.x);
  assert(threadIdx.x < limit);
  ticks[threadIdx.x] = clock64() - start;
}

__global__ void fetch(float* out, cudaTextureObject_t texture, int wanted) {
  out[0] = wanted != 0 ? tex2D<float>(texture, 0, 0) : 1;
}

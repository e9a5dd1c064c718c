// CUDA's exact intrinsics on awkward operands. Each gives a digest, which a test compares with an H100's.

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include "experiment/elements.hpp"
#include "intrinsics.cuh"

using gpumem::hash;

// Every fourth is a value at the edge of some type, and every other is of a moderate size as a float.
__device__ uint64_t operand(int stream) {
  constexpr uint32_t kEdges[16] = {0,          1,          0xFFFFFFFF, 0x80000000, 0x7FFFFFFF, 0x7F800000,
                                   0xFF800000, 0x3F000000, 0x4F000000, 0x7C00FC00, 0x00008000, 0x40200000,
                                   31,         32,         0x477FF000, 0x007FFFFF};
  const uint64_t bits = hash(stream, threadIdx.x);
  if (hash(stream + 3, threadIdx.x) % 4 == 0) return kEdges[bits % 16] * 0x100000001ULL;
  return threadIdx.x % 2 == 0 ? bits : (bits & 0x81FFFFFF87FFFFFF) | 0x400000003C000000;
}

// PTX leaves a NaN's payload open.
template <class T>
__device__ uint64_t digest(T value) {
  if constexpr (std::is_floating_point_v<T>) value = value != value ? 0.125F : value;
  uint64_t bits = 0;
  memcpy(&bits, static_cast<const void*>(&value), sizeof value);
  return hash(bits, threadIdx.x);
}

template <class T>
__device__ T as(uint64_t bits) {
  T value;
  memcpy(static_cast<void*>(&value), &bits, sizeof value);
  return value;
}

template <class T>
struct Three {
  T a = as<T>(operand(0)), b = as<T>(operand(1)), c = as<T>(operand(2));
};

// Applies `act` to a word of shared memory that starts as `value`, and gives what it leaves.
template <class T, class Act>
__device__ T left_by(T value, Act act) {
  __shared__ uint64_t words[kIntrinsicThreads];
  T* mine = reinterpret_cast<T*>(&words[threadIdx.x]);
  *mine = value;
  act(mine);
  return *mine;
}

__global__ void intrinsic(unsigned long long* sum, int which) {
  const Three<uint32_t> u{};
  const Three<int> i{};
  const Three<unsigned long long> w{};
  const Three<long long> l{};
  const Three<float> f{};
  const Three<double> d{};
  const Three<__half2> h{};
  const Three<__nv_bfloat162> g{};
#define CASE(expected, ...) \
  if (which-- == 0) atomicAdd(sum, digest(__VA_ARGS__));
  FOR_EACH_INTRINSIC(CASE)
}

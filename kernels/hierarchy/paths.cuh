#pragma once

// The ways in which a thread can ask for element i of an array. Each is as large as a pointer, and is passed
// to a kernel in place of one.

#include "hierarchy/routes.hpp"

namespace hierarchy {

extern __shared__ uint4 tile[];

template <class T>
struct Plain {
  const T* data;
  __device__ T operator[](uint64_t i) const { return data[i]; }
};

template <class T>
struct ReadOnly {
  const T* data;
  __device__ T operator[](uint64_t i) const { return __ldg(data + i); }
};

// Goes to L2 every time.
template <class T>
struct Uncached {
  const T* data;
  __device__ T operator[](uint64_t i) const { return __ldcg(data + i); }
};

template <class T>
struct Texture {
  cudaTextureObject_t texture;
  __device__ T operator[](uint64_t i) const { return tex1Dfetch<T>(texture, static_cast<int>(i)); }
};

template <class T>
struct Shared {
  const T* data;
  __device__ T operator[](uint64_t i) const { return reinterpret_cast<const T*>(tile)[i]; }
};

// Only shared memory has to be filled before it is read.
template <class Path>
__device__ void stage(Path /*path*/, uint32_t /*elements*/) {}

template <class T>
__device__ void stage(Shared<T> path, uint32_t elements) {
  for (uint32_t i = threadIdx.x; i < elements; i += kThreads) reinterpret_cast<T*>(tile)[i] = path.data[i];
  __syncthreads();
}

// Every word that is loaded goes into a checksum, or the compiler would narrow the load.
__device__ inline uint32_t sum_of(uint32_t word) { return word; }
__device__ inline uint32_t sum_of(uint4 words) { return words.x + words.y + words.z + words.w; }

__device__ inline uint32_t first_of(uint32_t word) { return word; }
__device__ inline uint32_t first_of(uint4 words) { return words.x; }

}  // namespace hierarchy

// Tensor copies of one to five dimensions. Each block moves one box between a tensor and a dense list of
// boxes.
#include "ptx.cuh"

// Axes past a tensor's rank have a shape and a box of 1.
struct Tiling {
  int shape[5], box[5], origin[5];

  __device__ int volume() const { return box[0] * box[1] * box[2] * box[3] * box[4]; }

  __device__ void corner(int (&at)[5]) const {
    int rest = blockIdx.x;
#pragma unroll
    for (int axis = 0; axis < 5; ++axis) {
      const int boxes = (shape[axis] - origin[axis] + box[axis] - 1) / box[axis];
      at[axis] = origin[axis] + rest % boxes * box[axis];
      rest /= boxes;
    }
  }

  // The result is -1 where element `i` of this block's box lies outside the tensor.
  __device__ int index(int i) const {
    int at[5], index = 0, stride = 1;
    corner(at);
#pragma unroll
    for (int axis = 0; axis < 5; ++axis) {
      const int x = at[axis] + i % box[axis];
      if (x < 0 || x >= shape[axis]) return -1;
      index += x * stride;
      stride *= shape[axis];
      i /= box[axis];
    }
    return index;
  }
};

constexpr int kBoxBytes = 8192;

// A NaN fails every comparison of outputs, so this number stands for it.
constexpr int kNanMark = 99;

template <class T, int Fill = 0>
__global__ void plain_load(T* boxes, const T* tensor, Tiling t) {
  for (int i = threadIdx.x; i < t.volume(); i += blockDim.x)
    boxes[blockIdx.x * t.volume() + i] = t.index(i) < 0 ? T(Fill) : tensor[t.index(i)];
}

template <class T>
__global__ void plain_store(T* tensor, const T* boxes, Tiling t) {
  for (int i = threadIdx.x; i < t.volume(); i += blockDim.x)
    if (t.index(i) >= 0) tensor[t.index(i)] = boxes[blockIdx.x * t.volume() + i];
}

template <class T, int Rank, int Span, bool WaitFirst = true>
__device__ void load_box(T* boxes, const CUtensorMap* map, const Tiling& t) {
  __shared__ alignas(1024) unsigned char tile[kBoxBytes];
  __shared__ Barrier full;
  if (threadIdx.x == 0) full.init(1);
  __syncthreads();
  if (threadIdx.x == 0) {
    int at[5];
    t.corner(at);
    // Elements outside the tensor count too.
    full.arrive_expecting(t.volume() * sizeof(T));
    tensor_load<Rank>(tile, map, at, full);
  }
  if (WaitFirst) full.wait(0);
  for (int i = threadIdx.x; i < t.volume(); i += blockDim.x) {
    const T value = *reinterpret_cast<T*>(tile + swizzled<Span>(i * sizeof(T)));
    boxes[blockIdx.x * t.volume() + i] = value != value ? T(kNanMark) : value;
  }
  if (!WaitFirst) full.wait(0);
}

template <class T, int Rank, int Span = kNoSwizzle, bool WaitFirst = true>
__global__ void mapped_load(T* boxes, const __grid_constant__ CUtensorMap map, Tiling t) {
  load_box<T, Rank, Span, WaitFirst>(boxes, &map, t);
}

enum Flaw { kNone, kNoProxyFence, kNoBarrier, kEarlyReuse };

template <class T, int Rank, int Span = kNoSwizzle, Flaw Bug = kNone>
__global__ void mapped_store(const __grid_constant__ CUtensorMap map, const T* boxes, Tiling t) {
  __shared__ alignas(1024) unsigned char tile[kBoxBytes];
  for (int i = threadIdx.x; i < t.volume(); i += blockDim.x)
    *reinterpret_cast<T*>(tile + swizzled<Span>(i * sizeof(T))) = boxes[blockIdx.x * t.volume() + i];
  if (Bug != kNoProxyFence) fence_async_proxy();
  if (Bug != kNoBarrier) __syncthreads();
  if (threadIdx.x == 0) {
    int at[5];
    t.corner(at);
    tensor_store<Rank>(&map, at, tile);
    bulk_commit();
    if (Bug != kEarlyReuse) bulk_wait_for_reads();
    // This stands for the next box that a longer kernel would put here.
    *reinterpret_cast<volatile uint32_t*>(tile) = 0;
    bulk_wait();
  }
}

__global__ void prefetched_load(float* boxes, const __grid_constant__ CUtensorMap map, Tiling t) {
  if (threadIdx.x == 0) {
    int at[5];
    t.corner(at);
    prefetch_map(&map);
    asm volatile("cp.async.bulk.prefetch.tensor.2d.L2.global.tile [%0, {%1, %2}];" ::"l"(&map), "r"(at[0]),
                 "r"(at[1])
                 : "memory");
  }
  load_box<float, 2, kNoSwizzle>(boxes, &map, t);
}

__global__ void load_by_pointer(float* boxes, const CUtensorMap* map, Tiling t) {
  // The host wrote the map, so the fence needs the system's scope.
  if (threadIdx.x == 0)
    asm volatile("fence.proxy.tensormap::generic.acquire.sys [%0], 128;" ::"l"(map) : "memory");
  load_box<float, 2, kNoSwizzle>(boxes, map, t);
}

// The map's state space is part of the instruction, so a macro serves both spaces.
#define RETARGET(space, map, tensor, t)                                                       \
  asm volatile("tensormap.replace.tile.global_address." space                                 \
               ".b1024.b64 [%0], %1;\n"                                                       \
               "tensormap.replace.tile.global_dim." space                                     \
               ".b1024.b32 [%0], 0, %2;\n"                                                    \
               "tensormap.replace.tile.global_dim." space                                     \
               ".b1024.b32 [%0], 1, %3;\n"                                                    \
               "tensormap.replace.tile.global_stride." space ".b1024.b64 [%0], 0, %4;" ::map, \
               "l"(tensor), "r"(t.shape[0]), "r"(t.shape[1]), "l"(t.shape[0] * sizeof(float)) \
               : "memory")

// `model` describes another tensor, and each block makes its own map from it.
template <bool InShared>
__global__ void load_retargeted(float* boxes, const __grid_constant__ CUtensorMap model, CUtensorMap* maps,
                                const float* tensor, Tiling t) {
  CUtensorMap* map = maps + blockIdx.x;
  if constexpr (InShared) {
    __shared__ alignas(128) CUtensorMap draft;
    if (threadIdx.x < 32) {
      if (threadIdx.x == 0) {
        draft = model;
        RETARGET("shared::cta", "r"(shared_address(&draft)), tensor, t);
      }
      __syncwarp();
      asm volatile(
          "tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned "
          "[%0], [%1], 128;" ::"l"(__cvta_generic_to_global(map)),
          "r"(shared_address(&draft))
          : "memory");
    }
  } else if (threadIdx.x == 0) {
    *map = model;
    RETARGET("global", "l"(__cvta_generic_to_global(map)), tensor, t);
    asm volatile("fence.proxy.tensormap::generic.release.gpu;" ::: "memory");
  }
  __syncthreads();
  if (threadIdx.x == 0)
    asm volatile("fence.proxy.tensormap::generic.acquire.gpu [%0], 128;" ::"l"(map) : "memory");
  load_box<float, 2, kNoSwizzle>(boxes, map, t);
}

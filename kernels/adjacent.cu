// out[i] = in[i] + in[i + 1] + ... + in[i + radius], where `in` has count + radius elements.
// Neighbouring threads want the same elements, and the kernels differ in how they share them. All add from
// left to right, so their results agree bit for bit.

#include <cstdint>

#include "instantiate.cuh"

namespace adjacent {

__device__ inline uint64_t thread_index() { return uint64_t{blockIdx.x} * blockDim.x + threadIdx.x; }

// Adds to `sum` the neighbours 1 to `radius`, as `neighbour(k)` gives them.
template <class T, class Neighbour>
__device__ T add_neighbours(T sum, int radius, Neighbour neighbour) {
#pragma unroll 8
  for (int k = 1; k <= radius; ++k) sum += neighbour(k);
  return sum;
}

// Leaves the sharing to L1. There is no __restrict__, which would turn these loads into __ldg.
template <class T>
__global__ void plain(T* out, const T* in, uint64_t count, int radius) {
  const uint64_t i = thread_index();
  if (i >= count) return;
  const T* own = in + i;
  out[i] = add_neighbours(*own, radius, [&](int k) { return own[k]; });
}

// The barrier is there in the hope that the block's first loads have filled L1 before the others start.
template <class T>
__global__ void barrier(T* out, const T* in, uint64_t count, int radius) {
  const uint64_t i = thread_index();
  const T* own = in + i;
  const T first = i < count ? *own : 0;
  __syncthreads();
  if (i < count) out[i] = add_neighbours(first, radius, [&](int k) { return own[k]; });
}

// The read-only path. It was a cache of its own on Kepler, and has been the same L1 since.
template <class T>
__global__ void ldg(T* out, const T* in, uint64_t count, int radius) {
  const uint64_t i = thread_index();
  if (i >= count) return;
  const T* own = in + i;
  out[i] = add_neighbours(__ldg(own), radius, [&](int k) { return __ldg(own + k); });
}

// Textures have no 64-bit channels, so a double is fetched as two words.
template <class T>
__device__ T texel(cudaTextureObject_t in, int i) {
  if constexpr (sizeof(T) == sizeof(uint2)) {
    const auto halves = tex1Dfetch<uint2>(in, i);
    return __hiloint2double(halves.y, halves.x);
  } else {
    return __uint_as_float(tex1Dfetch<unsigned>(in, i));
  }
}

// The same L1 again, reached through the texture unit.
template <class T>
__global__ void texture(T* out, cudaTextureObject_t in, uint64_t count, int radius) {
  const uint64_t i = thread_index();
  if (i >= count) return;
  out[i] = add_neighbours(texel<T>(in, i), radius, [&](int k) { return texel<T>(in, i + k); });
}

// A team of `size` threads stages an element each and a halo of `radius` more, and meets at `sync`. The
// thread's own element is stored last, so that it and the halo are in flight together.
template <class T, class Sync>
__device__ void sum_from_tile(T* out, const T* in, uint64_t count, int radius, T* tile, int rank, int size,
                              Sync sync) {
  const uint64_t i = thread_index();
  const T own = i < count + radius ? in[i] : 0;
#pragma unroll 1
  for (int ahead = size; rank + ahead < size + radius && i + ahead < count + radius; ahead += size)
    tile[rank + ahead] = in[i + ahead];
  tile[rank] = own;
  sync();
  if (i < count) out[i] = add_neighbours(own, radius, [&](int k) { return tile[rank + k]; });
}

extern __shared__ __align__(8) unsigned char tiles[];

// One tile for the block: each element leaves L1 once, and every warp waits for the slowest load.
template <class T>
__global__ void shared(T* out, const T* in, uint64_t count, int radius) {
  sum_from_tile(out, in, count, radius, reinterpret_cast<T*>(tiles), threadIdx.x, blockDim.x,
                [] { __syncthreads(); });
}

// One tile for each warp: no warp waits for another, and each pays for a halo of its own.
template <class T>
__global__ void warp_shared(T* out, const T* in, uint64_t count, int radius) {
  T* tile = reinterpret_cast<T*>(tiles) + threadIdx.x / 32 * (32 + radius);
  sum_from_tile(out, in, count, radius, tile, threadIdx.x % 32, 32, [] { __syncwarp(); });
}

// The warp holds 64 elements in two registers a lane. The last k lanes find their k-th neighbour in `high`,
// in the first k lanes, whose `low` nobody needs any more: so one shuffle serves all.
template <class T>
__global__ void shuffle(T* out, const T* in, uint64_t count, int radius) {
  const uint64_t i = thread_index();
  const int lane = threadIdx.x % 32;
  const auto load = [&](int ahead) {
    return lane + ahead < 32 + radius && i + ahead < count + radius ? in[i + ahead] : 0;
  };
  T low = load(0), high = load(32), sum = low;
#pragma unroll 1
  for (int done = 0; done < radius; done += 32) {
    sum = add_neighbours(sum, min(radius - done, 32),
                         [&](int k) { return __shfl_sync(~0U, lane < k ? high : low, lane + k); });
    low = high;
    high = load(done + 64);
  }
  if (i < count) out[i] = sum;
}

template <class T>
struct alignas(16) Vector {
  static constexpr int kLength = 16 / sizeof(T);
  T at[kLength];
};

// Each thread makes 16 bytes of output and slides a window of two vectors along the input. That puts more
// bytes in flight, which is what DRAM needs, and shares in registers, which costs L1 nothing.
template <class T>
__global__ void vector(T* out, const T* in, uint64_t count, int radius) {
  constexpr int kLength = Vector<T>::kLength;
  const uint64_t first = thread_index() * kLength;
  const int further = (radius + kLength - 1) / kLength;
  if (first + (1 + further) * kLength > count + radius) {  // the last vector would end outside the input
    for (uint64_t i = first; i < min(first + kLength, count); ++i)
      out[i] = add_neighbours(in[i], radius, [&](int k) { return in[i + k]; });
    return;
  }

  const auto* vectors = reinterpret_cast<const Vector<T>*>(in + first);
  Vector<T> low = vectors[0], high = vectors[1], sums = low;
  const auto add_window = [&](int neighbours) {
#pragma unroll
    for (int k = 1; k <= kLength; ++k) {
#pragma unroll
      for (int j = 0; j < kLength; ++j) {
        if (k <= neighbours) sums.at[j] += j + k < kLength ? low.at[j + k] : high.at[j + k - kLength];
      }
    }
  };
#pragma unroll 2
  for (int next = 2; next <= further; ++next) {
    add_window(kLength);
    low = high;
    high = vectors[next];
  }
  add_window(radius - (further - 1) * kLength);
  *reinterpret_cast<Vector<T>*>(out + first) = sums;
}

template <class T>
__global__ void reference(T* out, const T* in, uint64_t count, int radius) {
  const uint64_t i = thread_index();
  if (i >= count) return;
  T sum = in[i];
  for (int k = 1; k <= radius; ++k) sum += in[i + k];
  out[i] = sum;
}

template <class... T>
void instantiate_for() {
  instantiate(plain<T>..., barrier<T>..., ldg<T>..., texture<T>..., shared<T>..., warp_shared<T>...,
              shuffle<T>..., vector<T>..., reference<T>...);
}

void instantiate_all() { instantiate_for<float, double>(); }

}  // namespace adjacent

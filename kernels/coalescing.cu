// What the order of a warp's addresses costs in global memory, for loads and for stores alone.

#include <cstdint>
#include <type_traits>

#include "coalescing/walk.hpp"
#include "instantiate.cuh"

namespace coalescing {

template <int kWidth>
struct alignas(kWidth) Element {
  using Part = std::conditional_t<kWidth == 1, uint8_t, std::conditional_t<kWidth == 2, uint16_t, uint32_t>>;
  static constexpr int kParts = kWidth / sizeof(Part);
  Part part[kParts];
};

// What is stored at a byte offset depends on nothing else, so lanes that meet there agree.
__device__ inline uint32_t value_at(uint64_t offset) { return static_cast<uint32_t>(offset) * 0x9E3779B1U; }

// The warps of the grid take turns at kInFlight requests. Calls visit(first, offset_of) for each turn.
template <class Visit>
__device__ void for_each_turn(const Walk& walk, uint32_t width, Visit visit) {
  const uint32_t lane = threadIdx.x % 32;
  const int32_t mine = walk.offset[lane];
  if (mine < 0) return;
  const uint64_t warp = (blockIdx.x * kThreads + threadIdx.x) / 32, warps = gridDim.x * (kThreads / 32);
  for (uint64_t first = warp * kInFlight; first < walk.requests; first += warps * kInFlight) {
    if (walk.random_among > 0) {
      visit(first, [&](int k) { return walk.random_element(first + k, lane) * width; });
    } else {
      visit(first, [&](int k) { return (first + k) * walk.step + mine; });
    }
  }
}

// Each thread leaves the sum of what it loaded, so that no load can be dropped.
template <int kWidth>
__global__ void __launch_bounds__(kThreads)
    load(uint32_t* __restrict__ sums, const uint8_t* __restrict__ data, const Walk walk) {
  uint32_t sum = 0;
  for_each_turn(walk, kWidth, [&](uint64_t first, auto offset_of) {
    Element<kWidth> loaded[kInFlight] = {};
#pragma unroll
    for (int k = 0; k < kInFlight; ++k) {
      if (first + k < walk.requests)
        loaded[k] = *reinterpret_cast<const Element<kWidth>*>(data + offset_of(k));
    }
#pragma unroll
    for (const auto& element : loaded) {
#pragma unroll
      for (const uint32_t part : element.part) sum += part;
    }
  });
  sums[blockIdx.x * kThreads + threadIdx.x] = sum;
}

template <int kWidth>
__global__ void __launch_bounds__(kThreads) store(uint8_t* data, const Walk walk) {
  for_each_turn(walk, kWidth, [&](uint64_t first, auto offset_of) {
#pragma unroll
    for (int k = 0; k < kInFlight; ++k) {
      const uint64_t offset = offset_of(k);
      Element<kWidth> element;
#pragma unroll
      for (int p = 0; p < Element<kWidth>::kParts; ++p) element.part[p] = value_at(offset + 4 * p);
      if (first + k < walk.requests) *reinterpret_cast<Element<kWidth>*>(data + offset) = element;
    }
  });
}

// The references go the same way a byte at a time. Calls visit(offset, k) for byte k of each element.
template <class Visit>
__device__ void for_each_byte(const Walk& walk, uint32_t width, Visit visit) {
  for_each_turn(walk, width, [&](uint64_t first, auto offset_of) {
    for (int request = 0; request < kInFlight && first + request < walk.requests; ++request) {
      const uint64_t offset = offset_of(request);
      for (uint32_t k = 0; k < width; ++k) visit(offset, k);
    }
  });
}

__global__ void load_reference(uint32_t* sums, const uint8_t* data, const Walk walk, uint32_t width) {
  uint32_t sum = 0;
  for_each_byte(walk, width,
                [&](uint64_t offset, uint32_t k) { sum += uint32_t{data[offset + k]} << (k % 4 * 8); });
  sums[blockIdx.x * kThreads + threadIdx.x] = sum;
}

__global__ void store_reference(uint8_t* data, const Walk walk, uint32_t width) {
  for_each_byte(walk, width, [&](uint64_t offset, uint32_t k) {
    data[offset + k] = value_at(offset + k / 4 * 4) >> (k % 4 * 8);
  });
}

void instantiate_all() {
  instantiate(load<1>, load<2>, load<4>, load<8>, load<16>, store<1>, store<2>, store<4>, store<8>,
              store<16>);
}

}  // namespace coalescing

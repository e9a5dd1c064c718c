// What one request to shared or constant memory costs. One block repeats it and reads the SM's clock before
// and after.

#include <cstdint>

#include "async_copy.cuh"
#include "banks/accesses.cuh"
#include "banks/lanes.hpp"
#include "instantiate.cuh"

namespace banks {

extern __shared__ __align__(128) uint32_t window[];
__constant__ __align__(16) uint32_t table[kConstantWords];

// Has each lane that is on repeat request(address).
template <bool kIsAsynchronous = false, class Request>
__device__ void time_requests(uint64_t* cycles, const Lanes& lanes, size_t start, int32_t offset,
                              Request request) {
  auto address = static_cast<uint32_t>(start) + offset;
  __syncthreads();
  const long long before = clock64();
  if (offset >= 0) {
#pragma unroll 1
    for (uint32_t done = 0; done < lanes.requests; done += kUnroll) {
#pragma unroll
      for (int k = 0; k < kUnroll; ++k) request(address);
    }
    if constexpr (kIsAsynchronous) commit_copies(), await_copies<0>();
  }
  __syncthreads();
  if (threadIdx.x == 0) *cycles = clock64() - before;
}

// Fills the window from `in`, or with zeros, and gives its address.
__device__ inline uint32_t fill_window(const Lanes& lanes, const uint32_t* in = nullptr) {
  for (uint32_t i = threadIdx.x; i < lanes.words; i += kThreads) window[i] = in != nullptr ? in[i] : 0;
  return shared_address(window);
}

__device__ inline void copy_window(uint32_t* out, const Lanes& lanes) {
  for (uint32_t i = threadIdx.x; i < lanes.words; i += kThreads) out[i] = window[i];
}

__device__ inline int32_t own_offset(const Lanes& lanes) { return lanes.offset[threadIdx.x % 32]; }

// Of each matrix, lane l holds word l % 4 of row l / 4.
__device__ inline uint32_t own_word_of(uint32_t matrix, const uint32_t* in, const Lanes& lanes) {
  return in[lanes.offset[8 * matrix + threadIdx.x % 32 / 4] / 4 + threadIdx.x % 4];
}

template <int kWidth>
__global__ void __launch_bounds__(kThreads)
    load(uint32_t* sums, const uint32_t* in, const Lanes lanes, uint64_t* cycles) {
  uint32_t sum = 0;
  time_requests(cycles, lanes, fill_window(lanes, in), own_offset(lanes),
                [&](uint32_t address) { sum += load_sum<kWidth>(address); });
  sums[threadIdx.x] = sum;
}

// `table` holds the input.
template <int kWidth>
__global__ void __launch_bounds__(kThreads)
    load_constant(uint32_t* sums, const uint32_t* /*in*/, const Lanes lanes, uint64_t* cycles) {
  uint32_t sum = 0;
  time_requests(cycles, lanes, __cvta_generic_to_constant(table), own_offset(lanes),
                [&](uint32_t& address) { sum += load_constant_sum<kWidth>(address += lanes.zero); });
  sums[threadIdx.x] = sum;
}

// Every lane takes part in ldmatrix, though only eight for each matrix give a row's address.
template <int kMatrices>
__global__ void __launch_bounds__(kThreads)
    load_matrix(uint32_t* sums, const uint32_t* in, const Lanes lanes, uint64_t* cycles) {
  uint32_t sum = 0;
  time_requests(cycles, lanes, fill_window(lanes, in), max(own_offset(lanes), 0),
                [&](uint32_t& address) { sum += load_matrix_sum<kMatrices>(address += lanes.zero); });
  sums[threadIdx.x] = sum;
}

template <int kMatrices>
__global__ void __launch_bounds__(kThreads)
    load_transposed(uint32_t* sums, const uint32_t* in, const Lanes lanes, uint64_t* cycles) {
  uint32_t sum = 0;
  time_requests(cycles, lanes, fill_window(lanes, in), max(own_offset(lanes), 0),
                [&](uint32_t& address) { sum += load_transposed_sum<kMatrices>(address += lanes.zero); });
  sums[threadIdx.x] = sum;
}

// A lane stores the input's bytes of the same offset, so lanes that meet at one address agree.
template <int kWidth>
__global__ void __launch_bounds__(kThreads)
    store(uint32_t* out, const uint32_t* in, const Lanes lanes, uint64_t* cycles) {
  const int32_t offset = own_offset(lanes);
  uint32_t words[4] = {};
#pragma unroll
  for (int k = 0; k < (kWidth + 3) / 4; ++k)
    words[k] = offset < 0 ? 0 : in[offset / 4 + k] >> (offset % 4 * 8);
  time_requests(cycles, lanes, fill_window(lanes), offset,
                [&](uint32_t address) { store_words<kWidth>(address, words); });
  copy_window(out, lanes);
}

template <int kMatrices>
__global__ void __launch_bounds__(kThreads)
    store_matrix(uint32_t* out, const uint32_t* in, const Lanes lanes, uint64_t* cycles) {
  uint32_t words[4] = {};
#pragma unroll
  for (int m = 0; m < kMatrices; ++m) words[m] = own_word_of(m, in, lanes);
  time_requests(cycles, lanes, fill_window(lanes), max(own_offset(lanes), 0),
                [&](uint32_t& address) { store_matrices<kMatrices>(address += lanes.zero, words); });
  copy_window(out, lanes);
}

__global__ void __launch_bounds__(kThreads)
    add(uint32_t* out, const uint32_t* in, const Lanes lanes, uint64_t* cycles) {
  const int32_t offset = own_offset(lanes);
  const uint32_t word = in[max(offset, 0) / 4];
  time_requests(cycles, lanes, fill_window(lanes), offset,
                [&](uint32_t address) { add_word(address, word); });
  copy_window(out, lanes);
}

// Each warp first lays what store() would write out as its source, in a part of `staged` that is its own, so
// that the warps do not queue for one line of L2.
template <int kWidth, bool kBypassesL1>
__global__ void __launch_bounds__(kThreads) copy(uint32_t* out, const uint32_t* in, const Lanes lanes,
                                                 uint64_t* cycles, uint32_t* staged, uint32_t words_of_warp) {
  const int32_t offset = own_offset(lanes);
  uint32_t* source = staged + threadIdx.x / 32 * words_of_warp + lanes.source[threadIdx.x % 32] / 4;
  for (int k = 0; offset >= 0 && k < kWidth / 4; ++k) source[k] = in[offset / 4 + k];
  time_requests<true>(cycles, lanes, fill_window(lanes), offset, [&](uint32_t& address) {
    copy_words<kWidth, kBypassesL1>(address += lanes.zero, source);
  });
  copy_window(out, lanes);
}

// The references work from global memory, a byte at a time.

__global__ void load_reference(uint32_t* sums, const uint8_t* in, const Lanes lanes, uint32_t width) {
  const int32_t offset = lanes.offset[threadIdx.x % 32];
  uint32_t sum = 0;
  for (uint32_t k = 0; offset >= 0 && k < width; ++k) sum += uint32_t{in[offset + k]} << (k % 4 * 8);
  sums[threadIdx.x] = sum * lanes.requests;
}

__global__ void load_matrix_reference(uint32_t* sums, const uint32_t* in, const Lanes lanes,
                                      uint32_t matrices) {
  uint32_t sum = 0;
  for (uint32_t m = 0; m < matrices; ++m) sum += own_word_of(m, in, lanes);
  sums[threadIdx.x] = sum * lanes.requests;
}

// Of each matrix, lane l gets the halves in column l / 4 of two neighbouring rows.
__global__ void load_transposed_reference(uint32_t* sums, const uint16_t* in, const Lanes lanes,
                                          uint32_t matrices) {
  const uint32_t lane = threadIdx.x % 32;
  uint32_t sum = 0;
  for (uint32_t k = 0; k < 2 * matrices; ++k)
    sum += uint32_t{in[lanes.offset[k / 2 * 8 + lane % 4 * 2 + k % 2] / 2 + lane / 4]} << (k % 2 * 16);
  sums[threadIdx.x] = sum * lanes.requests;
}

__global__ void add_reference(uint32_t* out, const uint32_t* in, const Lanes lanes, uint32_t /*width*/) {
  for (uint32_t i = threadIdx.x; i < lanes.words; i += kThreads) {
    uint32_t adders = 0;
    for (const int32_t offset : lanes.offset)
      adders += offset == static_cast<int32_t>(4 * i) ? kThreads / 32 : 0;
    out[i] = in[i] * adders * lanes.requests;
  }
}

__global__ void store_reference(uint8_t* out, const uint8_t* in, const Lanes lanes, uint32_t width) {
  for (uint32_t i = threadIdx.x; i < 4 * lanes.words; i += kThreads) out[i] = 0;
  __syncthreads();
  const int32_t offset = threadIdx.x < 32 ? lanes.offset[threadIdx.x] : -1;
  for (uint32_t k = 0; offset >= 0 && k < width; ++k) out[offset + k] = in[offset + k];
}

void instantiate_all() {
  instantiate(load<1>, load<2>, load<4>, load<8>, load<16>, store<1>, store<2>, store<4>, store<8>,
              store<16>);
  instantiate(load_constant<1>, load_constant<2>, load_constant<4>, load_constant<8>, load_constant<16>);
  instantiate(load_matrix<1>, load_matrix<2>, load_matrix<4>, load_transposed<1>, load_transposed<2>,
              load_transposed<4>);
  instantiate(store_matrix<1>, store_matrix<2>, store_matrix<4>);
  instantiate(copy<4, false>, copy<8, false>, copy<16, false>, copy<16, true>);
}

}  // namespace banks

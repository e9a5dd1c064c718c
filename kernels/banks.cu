// What one request to shared memory costs. One block repeats it and reads the SM's clock before and after.
// The accesses are volatile PTX, since a compiler would fold a repeated access into one.

#include <cstdint>

#include "banks/lanes.hpp"
#include "instantiate.cuh"

namespace banks {

extern __shared__ __align__(128) uint32_t window[];

template <int kWidth>
__device__ uint32_t load_sum(uint32_t address) {
  uint32_t a = 0, b = 0, c = 0, d = 0;
  if constexpr (kWidth == 1) asm volatile("ld.volatile.shared.u8 %0, [%1];" : "=r"(a) : "r"(address));
  if constexpr (kWidth == 2) asm volatile("ld.volatile.shared.u16 %0, [%1];" : "=r"(a) : "r"(address));
  if constexpr (kWidth == 4) asm volatile("ld.volatile.shared.u32 %0, [%1];" : "=r"(a) : "r"(address));
  if constexpr (kWidth == 8) {
    asm volatile("ld.volatile.shared.v2.u32 {%0, %1}, [%2];" : "=r"(a), "=r"(b) : "r"(address));
  }
  if constexpr (kWidth == 16) {
    asm volatile("ld.volatile.shared.v4.u32 {%0, %1, %2, %3}, [%4];"
                 : "=r"(a), "=r"(b), "=r"(c), "=r"(d)
                 : "r"(address));
  }
  return a + b + c + d;
}

template <int kMatrices>
__device__ uint32_t load_matrix_sum(uint32_t address) {
  uint32_t a = 0, b = 0, c = 0, d = 0;
  if constexpr (kMatrices == 1) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];" : "=r"(a) : "r"(address));
  }
  if constexpr (kMatrices == 2) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%0, %1}, [%2];"
                 : "=r"(a), "=r"(b)
                 : "r"(address));
  }
  if constexpr (kMatrices == 4) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(a), "=r"(b), "=r"(c), "=r"(d)
                 : "r"(address));
  }
  return a + b + c + d;
}

template <int kWidth>
__device__ void store_words(uint32_t address, const uint32_t (&w)[4]) {
  if constexpr (kWidth == 1) asm volatile("st.volatile.shared.u8 [%0], %1;" ::"r"(address), "r"(w[0]));
  if constexpr (kWidth == 2) asm volatile("st.volatile.shared.u16 [%0], %1;" ::"r"(address), "r"(w[0]));
  if constexpr (kWidth == 4) asm volatile("st.volatile.shared.u32 [%0], %1;" ::"r"(address), "r"(w[0]));
  if constexpr (kWidth == 8) {
    asm volatile("st.volatile.shared.v2.u32 [%0], {%1, %2};" ::"r"(address), "r"(w[0]), "r"(w[1]));
  }
  if constexpr (kWidth == 16) {
    asm volatile("st.volatile.shared.v4.u32 [%0], {%1, %2, %3, %4};" ::"r"(address), "r"(w[0]), "r"(w[1]),
                 "r"(w[2]), "r"(w[3]));
  }
}

// Fills the window with fill(i), then has each lane that is on repeat request(address).
template <class Fill, class Request>
__device__ void time_requests(uint64_t* cycles, const Lanes& lanes, int32_t offset, Fill fill,
                              Request request) {
  for (uint32_t i = threadIdx.x; i < lanes.words; i += kThreads) window[i] = fill(i);
  auto address = static_cast<uint32_t>(__cvta_generic_to_shared(window)) + offset;
  __syncthreads();
  const long long start = clock64();
  if (offset >= 0) {
#pragma unroll 1
    for (uint32_t done = 0; done < lanes.requests; done += kUnroll) {
#pragma unroll
      for (int k = 0; k < kUnroll; ++k) request(address);
    }
  }
  __syncthreads();
  if (threadIdx.x == 0) *cycles = clock64() - start;
}

template <int kWidth>
__global__ void __launch_bounds__(kThreads)
    load(uint32_t* sums, const uint32_t* in, const Lanes lanes, uint64_t* cycles) {
  uint32_t sum = 0;
  time_requests(
      cycles, lanes, lanes.offset[threadIdx.x % 32], [&](uint32_t i) { return in[i]; },
      [&](uint32_t address) { sum += load_sum<kWidth>(address); });
  sums[threadIdx.x] = sum;
}

// Every lane takes part in ldmatrix, though only eight for each matrix give a row's address.
template <int kMatrices>
__global__ void __launch_bounds__(kThreads)
    load_matrix(uint32_t* sums, const uint32_t* in, const Lanes lanes, uint64_t* cycles) {
  uint32_t sum = 0;
  time_requests(
      cycles, lanes, max(lanes.offset[threadIdx.x % 32], 0), [&](uint32_t i) { return in[i]; },
      [&](uint32_t& address) { sum += load_matrix_sum<kMatrices>(address += lanes.zero); });
  sums[threadIdx.x] = sum;
}

// A lane stores the input's bytes of the same offset, so lanes that meet at one address agree.
template <int kWidth>
__global__ void __launch_bounds__(kThreads)
    store(uint32_t* out, const uint32_t* in, const Lanes lanes, uint64_t* cycles) {
  const int32_t offset = lanes.offset[threadIdx.x % 32];
  uint32_t words[4] = {};
#pragma unroll
  for (int k = 0; k < (kWidth + 3) / 4; ++k)
    words[k] = offset < 0 ? 0 : in[offset / 4 + k] >> (offset % 4 * 8);
  time_requests(
      cycles, lanes, offset, [](uint32_t) { return 0U; },
      [&](uint32_t address) { store_words<kWidth>(address, words); });
  for (uint32_t i = threadIdx.x; i < lanes.words; i += kThreads) out[i] = window[i];
}

// The references work from global memory, a byte at a time.

__global__ void load_reference(uint32_t* sums, const uint8_t* in, const Lanes lanes, uint32_t width) {
  const int32_t offset = lanes.offset[threadIdx.x % 32];
  uint32_t sum = 0;
  for (uint32_t k = 0; offset >= 0 && k < width; ++k) sum += uint32_t{in[offset + k]} << (k % 4 * 8);
  sums[threadIdx.x] = sum * lanes.requests;
}

// Of each matrix, lane l gets word l % 4 of row l / 4.
__global__ void load_matrix_reference(uint32_t* sums, const uint32_t* in, const Lanes lanes,
                                      uint32_t matrices) {
  const uint32_t lane = threadIdx.x % 32;
  uint32_t sum = 0;
  for (uint32_t m = 0; m < matrices; ++m) sum += in[lanes.offset[8 * m + lane / 4] / 4 + lane % 4];
  sums[threadIdx.x] = sum * lanes.requests;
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
  instantiate(load_matrix<1>, load_matrix<2>, load_matrix<4>);
}

}  // namespace banks

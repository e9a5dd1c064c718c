#pragma once

// One access each, in volatile PTX, since a compiler would fold a repeated access into one. A load gives the
// sum of its words.

#include <cstdint>

#include "async_copy.cuh"

#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 900
#define SINCE_HOPPER(...) asm volatile(__VA_ARGS__)
#else
#define SINCE_HOPPER(...) __trap()
#endif

namespace banks {

// An instruction's name must be a literal, so those that differ only in their name share a macro.
#define BANKS_LOAD(load)                                                                                     \
  uint32_t a = 0, b = 0, c = 0, d = 0;                                                                       \
  if constexpr (kWidth == 1) asm volatile(load ".u8 %0, [%1];" : "=r"(a) : "r"(address));                    \
  if constexpr (kWidth == 2) asm volatile(load ".u16 %0, [%1];" : "=r"(a) : "r"(address));                   \
  if constexpr (kWidth == 4) asm volatile(load ".u32 %0, [%1];" : "=r"(a) : "r"(address));                   \
  if constexpr (kWidth == 8) asm volatile(load ".v2.u32 {%0, %1}, [%2];" : "=r"(a), "=r"(b) : "r"(address)); \
  if constexpr (kWidth == 16)                                                                                \
    asm volatile(load ".v4.u32 {%0, %1, %2, %3}, [%4];"                                                      \
                 : "=r"(a), "=r"(b), "=r"(c), "=r"(d)                                                        \
                 : "r"(address));                                                                            \
  return a + b + c + d

#define BANKS_LOAD_MATRIX(load)                                                                           \
  uint32_t a = 0, b = 0, c = 0, d = 0;                                                                    \
  if constexpr (kMatrices == 1) asm volatile(load ".x1.shared.b16 {%0}, [%1];" : "=r"(a) : "r"(address)); \
  if constexpr (kMatrices == 2)                                                                           \
    asm volatile(load ".x2.shared.b16 {%0, %1}, [%2];" : "=r"(a), "=r"(b) : "r"(address));                \
  if constexpr (kMatrices == 4)                                                                           \
    asm volatile(load ".x4.shared.b16 {%0, %1, %2, %3}, [%4];"                                            \
                 : "=r"(a), "=r"(b), "=r"(c), "=r"(d)                                                     \
                 : "r"(address));                                                                         \
  return a + b + c + d

template <int kWidth>
__device__ uint32_t load_sum(uint32_t address) {
  BANKS_LOAD("ld.volatile.shared");
}

template <int kWidth>
__device__ uint32_t load_constant_sum(uint32_t address) {
  BANKS_LOAD("ld.const");
}

template <int kMatrices>
__device__ uint32_t load_matrix_sum(uint32_t address) {
  BANKS_LOAD_MATRIX("ldmatrix.sync.aligned.m8n8");
}

template <int kMatrices>
__device__ uint32_t load_transposed_sum(uint32_t address) {
  BANKS_LOAD_MATRIX("ldmatrix.sync.aligned.m8n8.trans");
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

template <int kMatrices>
__device__ void store_matrices([[maybe_unused]] uint32_t address, [[maybe_unused]] const uint32_t (&w)[4]) {
  if constexpr (kMatrices == 1)
    SINCE_HOPPER("stmatrix.sync.aligned.m8n8.x1.shared.b16 [%0], {%1};" ::"r"(address), "r"(w[0]));
  if constexpr (kMatrices == 2)
    SINCE_HOPPER("stmatrix.sync.aligned.m8n8.x2.shared.b16 [%0], {%1, %2};" ::"r"(address), "r"(w[0]),
                 "r"(w[1]));
  if constexpr (kMatrices == 4)
    SINCE_HOPPER("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(address), "r"(w[0]),
                 "r"(w[1]), "r"(w[2]), "r"(w[3]));
}

__device__ inline void add_word(uint32_t address, uint32_t word) {
  asm volatile("red.shared.add.u32 [%0], %1;" ::"r"(address), "r"(word));
}

template <int kWidth, bool kBypassesL1>
__device__ void copy_words([[maybe_unused]] uint32_t address, [[maybe_unused]] const uint32_t* source) {
  if constexpr (kBypassesL1) {
    SINCE_AMPERE("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(address), "l"(source));
  } else {
    SINCE_AMPERE("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(address), "l"(source), "n"(kWidth));
  }
}

}  // namespace banks

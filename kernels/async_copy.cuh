#pragma once

// cp.async: from global to shared memory without a register. It needs compute capability 8.0; built for an
// older card these trap, and the suites launch no kernel that uses them there.

#include <cstdint>

#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 800
#define SINCE_AMPERE(...) asm volatile(__VA_ARGS__)
#else
#define SINCE_AMPERE(...) __trap()
#endif

__device__ inline uint32_t shared_address(const void* pointer) {
  return static_cast<uint32_t>(__cvta_generic_to_shared(pointer));
}

// Copies 4 or 16 bytes. Unless `exists`, it reads nothing and writes zeros: bounds need no branch.
template <class T>
__device__ void copy_async(T& to, const T* from, bool exists = true) {
  [[maybe_unused]] const int bytes = exists ? sizeof(T) : 0;
  if constexpr (sizeof(T) == 16) {
    SINCE_AMPERE("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(shared_address(&to)), "l"(from),
                 "r"(bytes));
  } else {
    static_assert(sizeof(T) == 4);
    SINCE_AMPERE("cp.async.ca.shared.global [%0], [%1], 4, %2;" ::"r"(shared_address(&to)), "l"(from),
                 "r"(bytes));
  }
}

// Closes a group of this thread's copies.
__device__ inline void commit_copies() { SINCE_AMPERE("cp.async.commit_group;"); }

// Waits for all of this thread's groups but the last kPending.
template <int kPending>
__device__ void await_copies() {
  SINCE_AMPERE("cp.async.wait_group %0;" ::"n"(kPending) : "memory");
}

#pragma once

// Hopper's bulk copy: one thread asks for a whole tile, and an mbarrier counts its bytes in.

#include "async_copy.cuh"

#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 900
#define SINCE_HOPPER(...) asm volatile(__VA_ARGS__)
#else
#define SINCE_HOPPER(...) __trap()
#endif

namespace pipeline {

// An mbarrier. It opens, and starts over, when its threads have arrived and the bytes that they announced
// have landed.
class Signal {
 public:
  // The fence shows it to the copy engine.
  __device__ void initialise([[maybe_unused]] int threads) {
    SINCE_HOPPER(
        "mbarrier.init.shared.b64 [%0], %1; fence.proxy.async.shared::cta;" ::"r"(shared_address(&state_)),
        "r"(threads) : "memory");
  }

  __device__ void arrive() {
    SINCE_HOPPER("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(shared_address(&state_)) : "memory");
  }

  __device__ void arrive_and_copy([[maybe_unused]] void* to, [[maybe_unused]] const void* from,
                                  [[maybe_unused]] int bytes) {
    SINCE_HOPPER(
        "mbarrier.arrive.expect_tx.shared.b64 _, [%0], %3;"
        "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%1], [%2], %3, [%0];" ::"r"(
            shared_address(&state_)),
        "r"(shared_address(to)), "l"(from), "r"(bytes) : "memory");
  }

  // For the opening of that number. An mbarrier remembers only whether it is odd.
  __device__ void await([[maybe_unused]] int opening) {
    for (int done = 0; done == 0;) {  // NOLINT(bugprone-infinite-loop): the instruction sets it
      SINCE_HOPPER(
          "{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], %2; selp.s32 %0, 1, 0, p; }" : "=r"(
              done) : "r"(shared_address(&state_)),
          "r"(opening & 1) : "memory");
    }
  }

 private:
  uint64_t state_;
};

}  // namespace pipeline

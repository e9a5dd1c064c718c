#pragma once

// A block's sixteen barriers. As on the card they count warps, and do not wait for threads that have exited.

#include <optional>

#include "trace/machine/ordering.hpp"
#include "trace/machine/warp.hpp"

namespace gpumem::trace {

class Barriers {
 public:
  static constexpr int kCount = 16;

  struct Arrival {
    uint32_t barrier = 0;
    std::optional<uint32_t> threads;  // the whole block without it
    Mask ayes = 0;
    const Sequel* sequel = nullptr;  // null if the lanes do not wait; else it also tells instructions apart
    bool aligned = false;            // all of a warp must use the same instruction
  };

  void start_block() { barriers_ = {}; }
  void arrive(Warp& warp, const Arrival& arrival);
  void notice_exit(Warp& warp);

 private:
  struct Barrier {
    struct PartOfWarp {
      Mask lanes = 0;
      const Sequel* sequel = nullptr;
      LineId line = 0;
    };
    std::array<PartOfWarp, 32> gathering;
    uint32_t warps = 0;     // bit i: all of warp i has come
    uint32_t arrivals = 0;  // of whole warps
    std::optional<uint32_t> threads;
    Meeting votes;
    View view;
  };

  void advance(Warp& warp, int number);

  std::map<int, Barrier> barriers_;
};

}  // namespace gpumem::trace

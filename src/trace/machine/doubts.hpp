#pragma once

// Follows values that came from unwritten shared memory through a warp's registers.
//
// Correct programs read such memory and drop the value: compilers load before they select, and pipelines
// fetch one stage too many. So a read is a defect only once its value is stored, or steers an access or a
// branch.

#include "trace/machine/program.hpp"

namespace gpumem::trace {

class Doubts {
 public:
  // A read of unwritten memory. Ordered so that the greatest of several is a real one if any is.
  struct Origin {
    bool exists = false;
    LineId line = 0;
    uint16_t lane = 0;
    uint32_t offset = 0;

    auto operator<=>(const Origin&) const = default;
  };

  // Until a load in the block finds something, nothing else needs calling.
  bool any() const { return !registers_.empty(); }
  void clear() { registers_.clear(); }

  PerLane<Origin>& operator[](Reg reg) { return registers_[reg]; }

  // The current step has loaded `reg` from `host`. Marks it if none of those `bytes` was ever written.
  void check_load(Warp& warp, Reg reg, int lane, const std::byte* host, uint64_t bytes);

  // Before an instruction runs on `lanes`.
  void follow(Warp& warp, const DataFlow& flow, Mask lanes);

 private:
  Origin origin_of_result(Warp& warp, const DataFlow& flow, int lane);
  void require_certain(Warp& warp, Reg reg, Mask lanes);

  std::vector<PerLane<Origin>> registers_;
};

}  // namespace gpumem::trace

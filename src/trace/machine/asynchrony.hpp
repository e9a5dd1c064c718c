#pragma once

// Asynchronous copies and mbarriers. A copy's bytes move at once; what a wait changes is who may touch them.

#include "trace/machine/ordering.hpp"

namespace gpumem::trace {

class Block;

// The copies that each thread has started and not yet waited for, as regions of shared memory.
class CopyGroups {
 public:
  explicit CopyGroups(Block& block);

  // One for each of `lanes`.
  void add(const Warp& warp, Mask lanes, const PerLane<std::byte*>& in_shared, uint64_t bytes);

  // These are for the warp's active lanes.
  void commit(const Warp& warp);
  void wait(const Warp& warp, uint64_t groups_left);

  // Settles all copies of these lanes, committed or not, as accesses by `agent`.
  void hand_over(const Warp& warp, Mask lanes, int agent) { settle(warp, lanes, -1, agent); }

  void end_block();

 private:
  struct Copies {
    PerLane<uint32_t> offsets, groups;
    Mask lanes;  // whose copy is still in flight
    uint32_t bytes;
  };
  struct OfWarp {
    PerLane<uint32_t> committed{};
    std::vector<Copies> copies;  // the oldest first
  };

  // Those with more than `groups_left` commits after them. Without an agent, each is its thread's access.
  void settle(const Warp& warp, Mask lanes, int32_t groups_left, std::optional<int> agent);

  Block& block_;
  std::vector<OfWarp> warps_;
};

struct Mbarrier {
  int agent = 0;
  int64_t expected = 0;  // arrivals in each phase
  int64_t pending = 0;   // arrivals
  int64_t pending_bytes = 0;
  uint64_t phase = 0;
  View gathered;   // from all who have arrived
  View completed;  // as of the end of the last phase

  void complete_phase_if_due();
};

}  // namespace gpumem::trace

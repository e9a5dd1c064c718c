#pragma once

// Asynchronous copies and mbarriers. A copy's bytes move at once; what a wait changes is who may touch them.

#include "trace/machine/ordering.hpp"

namespace gpumem::trace {

class Block;

// The copies that each thread has started and not yet waited for, as regions of shared memory.
class CopyGroups {
 public:
  explicit CopyGroups(Block& block);

  void add(int thread, Region region);
  void commit(int thread) { ++threads_[thread].committed; }
  void wait(int thread, uint64_t groups_left);

  // Settles all of a thread's copies, committed or not, as accesses by `agent`.
  void hand_over(int thread, int agent);

  void end_block();

 private:
  struct Copy {
    uint32_t offset = 0, bytes = 0;
    uint64_t group = 0;
  };
  struct Thread {
    std::vector<Copy> copies;
    uint64_t committed = 0;
  };

  void settle(int thread, uint64_t groups, int agent);

  Block& block_;
  std::vector<Thread> threads_;
  bool used_ = false;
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

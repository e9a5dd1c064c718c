#pragma once

// Blocks that can reach each other's shared memory, and their barrier. A launch without clusters has one for
// each block.

#include <map>

#include "experiment/module.hpp"
#include "trace/machine/asynchrony.hpp"
#include "trace/machine/warp.hpp"

namespace gpumem::trace {

class Cluster {
 public:
  void start(Dim3 at, uint64_t weight);

  // barrier.cluster, for a warp's active lanes. It does not wait for threads that have exited.
  void arrive(Warp& warp);
  void wait(Warp& warp);
  void notice_exit() {
    if (arrivals_ > 0) complete_phase_if_due();
  }

  Block& owner_of(const std::byte* shared) const;
  Block& block_of_agent(int agent) const;

  // For an mbarrier or a warpgroup. Throws Unsupported if there are too many.
  int new_agent();

  // Another block's memory is there only while that block runs: from a barrier of the cluster until some
  // thread of it exits that follows the access.
  void note_visit(const Warp& warp, Mask lanes, const Block& owner);
  void check_started(const Warp& warp, int lane, const Block& owner) const;
  void check_exits() const;

  std::vector<Block*> blocks;  // by rank
  Dim3 position;
  std::map<const std::byte*, Mbarrier> mbarriers;

 private:
  Mask& arrived(const Warp& warp);
  void complete_phase_if_due();

  std::vector<Mask> arrived_;  // in this phase, for each warp of each block
  uint64_t arrivals_ = 0;
  View gathered_, completed_;
  int asynchronous_agents_ = 0;
  std::map<std::pair<const Block*, int>, Stamp> visits_;  // the latest by each agent to each block
};

}  // namespace gpumem::trace

#pragma once

// The machine that runs a launch: a grid of clusters of blocks of warps.
//
// Blocks that may wait for each other form a group, and take turns until all have ended: a cluster, or the
// whole of a cooperative launch. Otherwise a group is one block. Groups run one after another.

#include <deque>

#include "trace/machine/block.hpp"
#include "trace/machine/footprint.hpp"

namespace gpumem::trace {

Dim3 cluster_shape_of(const Launch& launch);

// How the groups of a launch are arranged.
Dim3 groups_of(const Launch& launch);

class Grid {
 public:
  Grid(const Program& code, const Launch& work, std::vector<Segment> buffers, int multiprocessor_count);
  Grid(const Grid&) = delete;
  Grid& operator=(const Grid&) = delete;

  // Runs the `index`th group to its end, and gives the effort that it took. It stands for `weight` groups.
  // The budget is for each block. Throws Defect, Failure and Unsupported.
  uint64_t run(uint64_t index, uint64_t weight, uint64_t instruction_budget);

  // For an instruction that takes the tracer as long as this many ordinary ones.
  void add_effort(uint64_t more) { effort += more; }

  // What the driver gives a cooperative launch for grid.sync(); zero for any other.
  Address workspace() const { return launch.cooperative ? reinterpret_cast<Address>(workspace_.data()) : 0; }

  const Program& program;
  const Launch& launch;
  const int multiprocessors;
  const Dim3 cluster_shape = cluster_shape_of(launch);
  const Dim3 clusters{launch.grid.x / cluster_shape.x, launch.grid.y / cluster_shape.y,
                      launch.grid.z / cluster_shape.z};
  uint64_t instructions = 0;     // of all warps so far
  uint64_t effort = 0;           // those, and what add_effort() adds
  uint64_t most_effort = ~0ULL;  // past it, the budget is spent too
  uint64_t failed_waits = 0;     // on mbarriers, since anything else happened
  Time clock = 0;
  std::optional<Footprint> footprint;  // while somebody wants to know it

  RequestPatterns patterns;
  Tally tally;
  Findings findings;
  GlobalHistory history;

 private:
  void start(uint64_t index, uint64_t weight);
  void take_turns(uint64_t instruction_budget);

  alignas(AccessHistory::kPageBytes) std::array<std::byte, AccessHistory::kPageBytes> workspace_{};
  std::deque<Cluster> clusters_;
  std::deque<Block> blocks_;
};

}  // namespace gpumem::trace

#pragma once

// One block's warps, shared memory and barriers. Steps reach all parts of the machine through their warp's
// block.

#include "experiment/launch.hpp"
#include "trace/machine/address_space.hpp"
#include "trace/machine/barriers.hpp"
#include "trace/machine/cluster.hpp"
#include "trace/machine/faults.hpp"
#include "trace/machine/global_shadow.hpp"
#include "trace/machine/shadow.hpp"
#include "trace/machine/tally.hpp"
#include "trace/machine/warpgroup.hpp"

namespace gpumem::trace {

class Grid;

// Where the `index`th of `extent` lies, with x varying fastest.
Dim3 position_in(Dim3 extent, uint64_t index);

class Block {
 public:
  Block(Grid& whole, Cluster& its_cluster, int rank_in_cluster, std::vector<Segment> buffers);
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;

  // Becomes the block at its rank in the cluster's present position, which stands for `weight` blocks.
  void start(uint64_t weight);

  // Gives each warp a turn, and says whether any could run. Throws Defect, Failure and Unsupported.
  bool take_turn(uint64_t instruction_budget);

  // For when nothing can run any more. Throws Defect.
  void require_ended();

  // A block may end with copies in flight, and the next must not meet them.
  void land_copies();

  // "copy.cu:12: thread (5,0,0) of block (1,0,0) " and then `does`.
  std::string describe(int thread, LineId line, std::string_view does) const;
  std::string name() const { return name_of(number); }
  std::string name_of(uint64_t index) const;
  std::string thread_name(int thread) const;

  Grid& grid;
  Cluster& cluster;
  const Program& program;
  const Launch& launch;
  RequestPatterns& patterns;
  Tally& tally;
  Findings& findings;
  const int rank;
  const int threads = static_cast<int>(launch.block.volume());
  const bool has_stack = !launch.stackless || program.routines.size() > 1;  // a recursive callee has its own
  uint64_t number = 0;
  Dim3 position;
  uint64_t instructions = 0;  // of its warps, since it started

  AddressSpace memory;
  Ordering ordering;
  Shadow shadow{*this};
  MemoryDoubts shared_doubts, local_doubts;
  GlobalShadow global_shadow{*this};
  Barriers barriers;
  CopyGroups copies{*this}, bulk_copies{*this};
  std::vector<Warp> warps;
  std::vector<Warpgroup> warpgroups;
};

}  // namespace gpumem::trace

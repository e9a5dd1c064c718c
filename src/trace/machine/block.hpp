#pragma once

// The machine that runs a launch's blocks, one after another. Steps reach its parts through their warp.

#include "core/launch.hpp"
#include "trace/machine/address_space.hpp"
#include "trace/machine/asynchrony.hpp"
#include "trace/machine/barriers.hpp"
#include "trace/machine/faults.hpp"
#include "trace/machine/shadow.hpp"
#include "trace/machine/tally.hpp"
#include "trace/machine/warp.hpp"

namespace gpumem::trace {

// Where the `index`th of `extent` lies, with x varying fastest.
Dim3 position_in(Dim3 extent, uint64_t index);

class Block {
 public:
  Block(const Program& code, const Launch& work, std::vector<Segment> buffers, int multiprocessor_count);
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;

  // Runs the grid's `index`th block to its end. Throws Defect, Failure and Unsupported.
  void run(uint64_t index, uint64_t instruction_budget);

  std::string name() const;
  std::string thread_name(int thread) const;

  const Program& program;
  const Launch& launch;
  const int threads;
  const int multiprocessors;
  const bool has_stack = !launch.stackless || program.routines.size() > 1;  // a recursive callee has its own
  uint64_t number = 0;
  Dim3 position;
  uint64_t instructions = 0;  // of all warps and all blocks so far

  AddressSpace memory;
  Tally tally;
  Ordering ordering;
  Shadow shadow;
  Barriers barriers;
  CopyGroups copies, bulk_copies;
  std::map<const std::byte*, Mbarrier> mbarriers;
  uint32_t failed_waits = 0;  // on mbarriers, since anything else happened
  std::vector<Warp> warps;

 private:
  void run_warps(uint64_t instruction_budget);
};

}  // namespace gpumem::trace

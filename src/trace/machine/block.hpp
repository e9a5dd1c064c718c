#pragma once

// The machine that runs a launch's blocks, one after another. Steps reach its parts through their warp.

#include "experiment/launch.hpp"
#include "trace/machine/address_space.hpp"
#include "trace/machine/asynchrony.hpp"
#include "trace/machine/barriers.hpp"
#include "trace/machine/faults.hpp"
#include "trace/machine/global_shadow.hpp"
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

  // Runs the grid's `index`th block to its end, as `weight` of them. Throws Defect, Failure and Unsupported.
  void run(uint64_t index, uint64_t weight, uint64_t instruction_budget);

  // "copy.cu:12: thread (5,0,0) of block (1,0,0) " and then `does`.
  std::string describe(int thread, LineId line, std::string_view does) const;
  std::string name_of(uint64_t index) const;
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
  Findings findings;
  Shadow shadow;
  MemoryDoubts shared_doubts, local_doubts;
  GlobalShadow global_shadow{*this};
  Barriers barriers;
  CopyGroups copies, bulk_copies;
  std::map<const std::byte*, Mbarrier> mbarriers;
  uint32_t failed_waits = 0;  // on mbarriers, since anything else happened
  std::vector<Warp> warps;

 private:
  void run_warps(uint64_t instruction_budget);
};

}  // namespace gpumem::trace

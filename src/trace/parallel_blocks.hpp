#pragma once

// Runs the blocks of a launch on all cores, each core with a machine and a history of its own.
//
// That gives what one core would if no block touches what another writes, and none finds a fault. Both are
// checked afterwards. Otherwise the work starts again on one core, which then words the message.

#include "trace/machine/grid.hpp"

namespace gpumem::trace {

// The buffers now hold rubbish.
struct NeedsOneCore {};

// `first` has run the blocks before `next`.
bool is_worth_all_cores(const Grid& first, uint64_t next, uint64_t end);

struct RemainingBlocks {
  uint64_t next, end;
  uint64_t instruction_budget;  // of each
  uint64_t most_effort;         // of all
};

// Adds their counts to those of `first`, and gives each one's effort. Throws NeedsOneCore.
std::vector<uint64_t> run_on_all_cores(Grid& first, const std::vector<Segment>& memory,
                                       const RemainingBlocks& blocks);

}  // namespace gpumem::trace

#pragma once

#include "trace/decode/flow.hpp"

namespace gpumem::trace {

// Moves a kernel's loads below a branch by which lanes exit, where nothing above the branch needs them.
// ptxas does the same outside loops, so those lanes fetch nothing. Takes the result of order_blocks().
void sink_loads_below_exits(std::vector<BasicBlock>& blocks);

}  // namespace gpumem::trace

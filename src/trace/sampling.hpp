#pragma once

// Chooses which blocks of a grid to run.

#include <cstdint>
#include <functional>

namespace gpumem::trace {

// Runs one block, which stands for `weight` blocks, and gives the warp instructions that it took.
using RunBlock = std::function<uint64_t(uint64_t index, uint64_t weight)>;

// Both run blocks in ascending order, with weights that add up to `blocks`, and say whether they left any
// out. A sample has the first and the last block, which are often special, and one from each equal stretch
// between.
bool run_at_most(uint64_t blocks, uint64_t most, const RunBlock& run);

// Runs every block if that looks like taking no more than `instructions`, and a far smaller sample otherwise.
bool run_within(uint64_t blocks, uint64_t instructions, const RunBlock& run);

}  // namespace gpumem::trace

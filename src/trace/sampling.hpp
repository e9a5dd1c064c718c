#pragma once

// Chooses which blocks of a grid to run.

#include <cstdint>
#include <functional>
#include <vector>

#include "executor/executor.hpp"

namespace gpumem::trace {

// Runs one block, which stands for `weight` blocks, and gives the warp instructions that it took.
using RunBlock = std::function<uint64_t(uint64_t index, uint64_t weight)>;

// Both run blocks in ascending order, with weights that add up to `blocks`, and say whether they left any
// out. A sample has the first and the last block, which are often special, and one from each equal stretch
// between.
bool run_at_most(uint64_t blocks, uint64_t most, const RunBlock& run);

// Runs every block if that looks like taking no more than `instructions`, and a far smaller sample otherwise.
// `most_sampled` is asked once two blocks have run.
bool run_within(uint64_t blocks, uint64_t instructions, const RunBlock& run,
                const std::function<uint64_t()>& most_sampled);

// The blocks of `grid` that lie where those of `sample` lie in theirs, and so are likeliest to write the same
// outputs. The first and the last come first.
std::vector<uint64_t> blocks_like(const Sample::Blocks& sample, Dim3 grid);

// Up to `most` blocks, those first in which mistakes are likeliest to show: the corners, where accesses
// stray, and neighbours, which race.
std::vector<uint64_t> most_telling_blocks(Dim3 grid, uint64_t most);

}  // namespace gpumem::trace

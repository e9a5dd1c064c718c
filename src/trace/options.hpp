#pragma once

#include <optional>

#include "experiment/device.hpp"
#include "util/units.hpp"

namespace gpumem::trace {

constexpr uint64_t kAllBlocks = ~0ULL;

struct Options {
  Device device = nominal_device();

  // The most blocks of a launch to run, or kAllBlocks. Without it, a launch is sampled if it would take more
  // than `whole_launch_instructions` and nobody needs every block.
  std::optional<uint64_t> blocks;
  uint64_t whole_launch_instructions = 10'000'000;

  uint64_t instruction_budget = 20'000'000;  // of one block, in warp instructions
  uint64_t memory_limit = 512 * kGiB;        // of the buffers, which cost only what a trace touches
  uint64_t most_touched_bytes = 8 * kGiB;
};

}  // namespace gpumem::trace

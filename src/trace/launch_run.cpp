#include "trace/launch_run.hpp"

#include <fmt/core.h>

#include "trace/sampling.hpp"
#include "util/error.hpp"

namespace gpumem::trace {
namespace {

// A spot check runs beside a card's work, and should be over in about a tenth of a second.
constexpr uint64_t kSpotCheckInstructions = 500'000;
constexpr uint64_t kSpotCheckBytes = 16 * kMiB;
constexpr uint64_t kSpotCheckBlocks = 1024;

}  // namespace

LaunchRun::LaunchRun(const Options& options, const Program& program, const Launch& launch,
                     std::vector<Segment> memory, Request request)
    : block(program, launch, std::move(memory), std::max(options.device.multiprocessors, 1)),
      options_(options),
      request_(request),
      grid_(launch.grid) {}

void LaunchRun::run_blocks(LazyMemory& memory) {
  const RunBlock run = std::bind_front(&LaunchRun::run_block, this);
  if (request_.like != nullptr) return run_like(*request_.like);
  if (request_.extent == Needs::Extent::spot_check) return spot_check(memory);
  if (options_.blocks || request_.extent == Needs::Extent::whole) {
    run_at_most(grid_.volume(), options_.blocks.value_or(kAllBlocks), run);
  } else {
    run_within(grid_.volume(),
               options_.whole_launch_instructions * (request_.extent == Needs::Extent::generous ? 10 : 1),
               run);
  }
}

Sample::Blocks LaunchRun::blocks_that_ran() const {
  return blocks_run_ == grid_.volume() ? Sample::Blocks{grid_, {}, true} : Sample::Blocks{grid_, indices_};
}

uint64_t LaunchRun::run_block(uint64_t index, uint64_t weight) {
  constexpr size_t kMostListed = 1 << 20;
  const uint64_t before = block.instructions;
  block.tally.weight = request_.counts ? weight : 0;
  if (++blocks_run_ <= kMostListed) indices_.push_back(index);
  try {
    block.run(index, weight, options_.instruction_budget);
  } catch (const BudgetSpent& spent) {
    const bool follows_a_gap = blocks_run_ <= index;
    const bool may_wait = block.global_shadow.has_read_signals() &&
                          (block.program.has_fences || block.program.has_atomics || follows_a_gap);
    if (!may_wait || blocks_run_ == grid_.volume())
      throw Failure(fmt::format("{}; --budget allows more", spent.what()));
    throw Unsupported(
        fmt::format("{}. It may be waiting for another block, or doing the work of all: trace runs them "
                    "one after another, and in order only with --blocks all",
                    spent.what()));
  }
  return block.instructions - before;
}

// The same blocks run again in the same order, and others only for as long as a sample may take.
void LaunchRun::run_like(const Sample::Blocks& other) {
  const bool is_same = other.grid == grid_;
  for (const uint64_t index : is_same ? other.indices : blocks_like(other, grid_)) {
    if (!is_same && blocks_run_ >= 2 && block.instructions > options_.whole_launch_instructions / 4) return;
    run_block(index, 1);
  }
}

// Any blocks in any order, each up to any point, are a schedule that a card might choose. So what is found in
// them is real.
void LaunchRun::spot_check(LazyMemory& memory) {
  block.tally.weight = 0;
  const uint64_t filled_before = memory.filled_bytes;
  memory.most_filled_bytes = filled_before + 16 * kSpotCheckBytes;
  uint64_t started = 0;
  for (const uint64_t index : most_telling_blocks(grid_, kSpotCheckBlocks)) {
    if (++started > 3 && (block.instructions > kSpotCheckInstructions ||
                          memory.filled_bytes - filled_before > kSpotCheckBytes))
      return;
    try {
      block.run(index, 1, kSpotCheckInstructions);
      ++blocks_run_;
    } catch (const BudgetSpent&) {
      continue;
    }
  }
}

}  // namespace gpumem::trace

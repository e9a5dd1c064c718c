#include "trace/launch_run.hpp"

#include <fmt/format.h>

#include "trace/parallel_blocks.hpp"
#include "trace/sampling.hpp"
#include "util/error.hpp"

namespace gpumem::trace {
namespace {

// A spot check runs beside a card's work, and should be over in about a tenth of a second.
constexpr uint64_t kSpotCheckInstructions = 500'000;
constexpr uint64_t kSpotCheckBytes = 16 * kMiB;
constexpr uint64_t kSpotCheckBlocks = 1024;

constexpr uint64_t kBlocksToJudgeBy = 2;  // see run_within()

}  // namespace

LaunchRun::LaunchRun(const Options& options, const Program& program, const Launch& launch,
                     std::vector<Segment> memory, Request request)
    : grid(program, launch, memory, std::max(options.device.multiprocessors, 1)),
      options_(options),
      request_(request),
      memory_(std::move(memory)),
      groups_(groups_of(launch)) {}

void LaunchRun::run_blocks(LazyMemory& memory) {
  if (request_.like != nullptr) return run_like(*request_.like);
  if (request_.extent == Needs::Extent::spot_check) return spot_check(memory);
  const uint64_t blocks = groups_.volume();
  if (options_.blocks || request_.extent == Needs::Extent::whole) {
    const uint64_t most = options_.blocks.value_or(kAllBlocks);
    request_.may_use_all_cores &= most >= blocks;
    run_at_most(blocks, most,
                [&](uint64_t index, uint64_t weight) { return run_in_order(index, weight, ~0ULL); });
  } else {
    run_all_or_a_sample(options_.whole_launch_instructions *
                        (request_.extent == Needs::Extent::generous ? 10 : 1));
  }
}

void LaunchRun::run_all_or_a_sample(uint64_t effort) {
  uint64_t pages_of_a_block = 1;
  const auto run = [&](uint64_t index, uint64_t weight) {
    if (index != kBlocksToJudgeBy - 1) return run_in_order(index, weight, 2 * effort);
    grid.footprint.emplace();
    const uint64_t spent = run_block(index, weight);
    pages_of_a_block = std::max<uint64_t>(std::exchange(grid.footprint, std::nullopt)->pages(), 1);
    return spent;
  };
  run_within(groups_.volume(), effort, run,
             [&] { return Footprint::kMostPagesOfASample / pages_of_a_block; });
}

Sample::Blocks LaunchRun::blocks_that_ran() const {
  return blocks_run_ == groups_.volume() ? Sample::Blocks{groups_, {}, true}
                                         : Sample::Blocks{groups_, indices_};
}

// Once the first blocks have shown that all are wanted, the rest run ahead on all cores. The sampler then
// gets their efforts one by one, and so decides as it would have on one core.
uint64_t LaunchRun::run_in_order(uint64_t index, uint64_t weight, uint64_t most_effort) {
  const bool is_next = index == blocks_run_ && weight == 1;
  if (request_.may_use_all_cores && index == kBlocksToJudgeBy && is_next &&
      is_worth_all_cores(grid, index, groups_.volume()))
    efforts_ =
        run_on_all_cores(grid, memory_, {index, groups_.volume(), options_.instruction_budget, most_effort});
  if (efforts_.empty()) return run_block(index, weight);
  if (!is_next) throw NeedsOneCore{};
  return efforts_[blocks_run_++ - kBlocksToJudgeBy];
}

uint64_t LaunchRun::run_block(uint64_t index, uint64_t weight) try {
  constexpr size_t kMostListed = 1 << 20;
  grid.tally.weight = request_.counts ? weight : 0;
  if (++blocks_run_ <= kMostListed) indices_.push_back(index);
  return grid.run(index, weight, options_.instruction_budget);
} catch (const BudgetSpent& spent) {
  const bool follows_a_gap = blocks_run_ <= index;
  const bool may_wait =
      spent.has_read_signals && (grid.program.has_fences || grid.program.has_atomics || follows_a_gap);
  if (!may_wait || blocks_run_ == groups_.volume())
    throw Failure(fmt::format("{}; --budget allows more", spent.what()));
  throw Unsupported(fmt::format(
      R"({}. It may be waiting for another block, or doing the work of all: trace runs them one after another, in order only with --blocks all, and side by side only with "cooperative": true)",
      spent.what()));
}

// The same blocks run again in the same order, and others only for as long as a sample may take.
void LaunchRun::run_like(const Sample::Blocks& other) {
  const bool is_same = other.grid == groups_;
  for (const uint64_t index : is_same ? other.indices : blocks_like(other, groups_)) {
    if (!is_same && blocks_run_ >= 2 && grid.effort > options_.whole_launch_instructions / 4) return;
    run_block(index, 1);
  }
}

// Any blocks in any order, each up to any point, are a schedule that a card might choose. So what is found in
// them is real.
void LaunchRun::spot_check(LazyMemory& memory) {
  grid.tally.weight = 0;
  const uint64_t filled_before = memory.filled_bytes;
  memory.most_filled_bytes = std::min(filled_before + 16 * kSpotCheckBytes, options_.most_touched_bytes);
  uint64_t started = 0;
  for (const uint64_t index : most_telling_blocks(groups_, kSpotCheckBlocks)) {
    if (++started > 3 &&
        (grid.effort > kSpotCheckInstructions || memory.filled_bytes - filled_before > kSpotCheckBytes))
      return;
    try {
      grid.most_effort = grid.effort + 2 * kSpotCheckInstructions;
      grid.run(index, 1, kSpotCheckInstructions);
      ++blocks_run_;
    } catch (const BudgetSpent&) {
      continue;
    }
  }
}

}  // namespace gpumem::trace

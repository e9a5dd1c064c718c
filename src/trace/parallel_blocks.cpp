#include "trace/parallel_blocks.hpp"

#include <memory>

#include "util/parallel.hpp"
#include "util/units.hpp"

namespace gpumem::trace {
namespace {

constexpr uint64_t kLeastEffort = 100'000;  // a few milliseconds, and more than starting the threads takes
constexpr uint64_t kMostBlocks = 1 << 26;   // whose efforts are worth keeping
constexpr uint64_t kRunsOfACore = 8;        // neighbours share pages, so a core takes a run of them at a time

bool has_findings(const Grid& grid) {
  return !grid.findings.race().empty() || !grid.findings.undefined_value().empty();
}

}  // namespace

bool is_worth_all_cores(const Grid& first, uint64_t next, uint64_t end) {
  return core_count() > 1 && end - next > 1 && end <= kMostBlocks &&
         first.effort / next * (end - next) >= kLeastEffort && !first.program.signals_in_global_memory &&
         !has_findings(first);
}

std::vector<uint64_t> run_on_all_cores(Grid& first, const std::vector<Segment>& memory,
                                       const RemainingBlocks& blocks) {
  std::vector<uint64_t> efforts(blocks.end - blocks.next);
  const size_t cores = std::min<size_t>(core_count(), efforts.size());
  const uint64_t run_length = divide_up(efforts.size(), cores * kRunsOfACore);
  std::vector<std::unique_ptr<Grid>> grids(cores);
  std::atomic<uint64_t> next = 0, effort = first.effort;
  std::atomic<bool> has_failed = false;
  for_each_in_parallel(cores, [&](size_t core) {
    try {
      Grid& grid =
          *(grids[core] = std::make_unique<Grid>(first.program, first.launch, memory, first.multiprocessors));
      grid.tally.weight = first.tally.weight;
      grid.history.most_bytes /= cores;
      for (uint64_t start = 0; !has_failed && (start = next.fetch_add(run_length)) < efforts.size();) {
        const uint64_t before = grid.effort;
        for (uint64_t i = start; i < std::min(start + run_length, efforts.size()) && !has_failed; ++i) {
          efforts[i] = grid.run(blocks.next + i, 1, blocks.instruction_budget);
          if (has_findings(grid) || effort + grid.effort - before > blocks.most_effort) has_failed = true;
        }
        effort += grid.effort - before;
      }
    } catch (const std::runtime_error&) {
      has_failed = true;
    }
  });
  if (has_failed) throw NeedsOneCore{};

  for_each_in_parallel(cores, [&](size_t core) {
    const AccessHistory& own = grids[core]->history.accesses;
    // Each pair is looked at once, and each core looks at about as many.
    for (size_t step = 1; step <= cores / 2; ++step) {
      if (own.interferes_with(grids[(core + step) % cores]->history.accesses)) has_failed = true;
    }
    if (first.history.accesses.interferes_with(own)) has_failed = true;
  });
  if (has_failed) throw NeedsOneCore{};
  for (const std::unique_ptr<Grid>& grid : grids) {
    first.tally.add(grid->tally);
    first.instructions += grid->instructions;
  }
  for_each_in_parallel(cores, [&](size_t core) { grids[core].reset(); });
  return efforts;
}

}  // namespace gpumem::trace

#include "trace/sampling.hpp"

#include <algorithm>
#include <set>

#include "trace/machine/block.hpp"

namespace gpumem::trace {
namespace {

constexpr uint64_t kSampleShare = 8;  // a sample takes this much less work than a whole launch may
constexpr uint64_t kFewestSampled = 3;

// Runs `count` of the blocks in [first, end).
bool run_spread(uint64_t first, uint64_t end, uint64_t count, const RunBlock& run) {
  count = std::min(count, end - first);
  const bool sampled = count < end - first;
  const bool with_last = count > 1;
  const uint64_t spread_end = with_last ? end - 1 : end;
  for (uint64_t left = with_last ? count - 1 : count; left > 0; --left) {
    const uint64_t stretch = (spread_end - first) / left;
    run(first + hash(first, 0) % stretch, stretch);  // a fixed stride could keep step with the grid's rows
    first += stretch;
  }
  if (with_last) run(end - 1, 1);
  return sampled;
}

std::vector<uint64_t> each_once(std::vector<uint64_t> blocks, Dim3 grid) {
  std::set<uint64_t> seen;
  std::erase_if(blocks, [&](uint64_t block) { return block >= grid.volume() || !seen.insert(block).second; });
  return blocks;
}

}  // namespace

bool run_at_most(uint64_t blocks, uint64_t most, const RunBlock& run) {
  run(0, most > 1 ? 1 : blocks);
  return most > 1 ? run_spread(1, blocks, most - 1, run) : blocks > 1;
}

bool run_within(uint64_t blocks, uint64_t instructions, const RunBlock& run,
                const std::function<uint64_t()>& most_sampled) {
  uint64_t spent = run(0, 1);
  const uint64_t by_first = spent;
  for (uint64_t next = 1; next < blocks; ++next) {
    // The first block is no guide to the others, so it takes a second to judge by.
    const uint64_t typical = next == 1 ? 0 : std::max<uint64_t>((spent - by_first) / (next - 1), 1);
    if (typical > 0 && blocks - next > (instructions - std::min(spent, instructions)) / typical) {
      const uint64_t count = std::min(instructions / kSampleShare / typical, most_sampled());
      return run_spread(next, blocks, std::max(kFewestSampled, count), run);
    }
    spent += run(next, 1);
  }
  return false;
}

std::vector<uint64_t> blocks_like(const Sample::Blocks& sample, Dim3 grid) {
  const auto scaled = [](uint64_t at, uint64_t from, uint64_t to) {
    return static_cast<uint64_t>(__uint128_t{at} * to / from);
  };
  const Dim3 from = sample.grid;
  const bool has_same_axes = (from.y == 1) == (grid.y == 1) && (from.z == 1) == (grid.z == 1);
  std::vector<uint64_t> blocks{0, grid.volume() - 1};
  for (const uint64_t block : sample.indices) {
    const Dim3 at = position_in(from, block);
    blocks.push_back(has_same_axes
                         ? scaled(at.x, from.x, grid.x) +
                               grid.x * (scaled(at.y, from.y, grid.y) + grid.y * scaled(at.z, from.z, grid.z))
                         : scaled(block, from.volume(), grid.volume()));
  }
  return each_once(std::move(blocks), grid);
}

std::vector<uint64_t> most_telling_blocks(Dim3 grid, uint64_t most) {
  const uint64_t all = grid.volume();
  std::vector<uint64_t> blocks{0,          all - 1,      1,       grid.x, grid.x * grid.y,
                               grid.x - 1, all - grid.x, all - 2, all / 2};
  for (uint64_t block = 2; block < std::min(all, most); ++block) blocks.push_back(block);
  return each_once(std::move(blocks), grid);
}

}  // namespace gpumem::trace

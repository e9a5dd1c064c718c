#include "trace/machine/block.hpp"

#include <fmt/core.h>

namespace gpumem::trace {
namespace {

std::string coordinates(Dim3 position) {
  return fmt::format("({},{},{})", position.x, position.y, position.z);
}

}  // namespace

Dim3 position_in(Dim3 extent, uint64_t index) {
  return {index % extent.x, index / extent.x % extent.y, index / extent.x / extent.y};
}

Block::Block(const Program& code, const Launch& work, std::vector<Segment> buffers, int multiprocessor_count)
    : program(code),
      launch(work),
      threads(static_cast<int>(work.block.volume())),
      multiprocessors(multiprocessor_count),
      memory(code, std::move(buffers), threads, work.shared_bytes),
      tally(code.lines.size()),
      ordering(threads),
      shadow(*this),
      copies(shadow, threads),
      bulk_copies(shadow, threads) {
  for (int index = 0; index * kLanes < threads; ++index) warps.emplace_back(*this, index);
}

std::string Block::describe(int thread, LineId line, std::string_view does) const {
  return fmt::format("{}: {} of {} {}", program.lines[line].name(), thread_name(thread), name_of(number),
                     does);
}

std::string Block::name_of(uint64_t index) const {
  return "block " + coordinates(position_in(launch.grid, index));
}

std::string Block::thread_name(int thread) const {
  return "thread " + coordinates(position_in(launch.block, thread));
}

void Block::run(uint64_t index, uint64_t weight, uint64_t instruction_budget) {
  copies.end_block();
  bulk_copies.end_block();
  number = index;
  position = position_in(launch.grid, index);
  shadow.start_block();
  shared_doubts.clear();
  local_doubts.clear();
  global_shadow.start_block(weight);
  barriers.start_block();
  mbarriers.clear();
  for (Warp& warp : warps) warp.start();
  run_warps(instruction_budget);
}

void Block::run_warps(uint64_t instruction_budget) {
  const uint64_t start = instructions;
  for (bool any_ran = true; std::exchange(any_ran, false);) {
    for (Warp& warp : warps) {
      const uint32_t failed_before = failed_waits;
      if (!warp.take_turn()) continue;
      any_ran = true;
      if (failed_waits == failed_before) failed_waits = 0;
      if (warp.live() != 0 && instructions - start > instruction_budget) {
        throw BudgetSpent(warp.describe_position(fmt::format(
            "has not ended within the budget of {} warp instructions for a block", instruction_budget)));
      }
    }
  }
  for (Warp& warp : warps) {
    if (warp.live() != 0) throw Defect(warp.describe_position("waits at a barrier that cannot complete"));
  }
}

}  // namespace gpumem::trace

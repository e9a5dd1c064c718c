#include "trace/machine/barriers.hpp"

#include <fmt/format.h>

#include <ranges>

#include "trace/machine/block.hpp"

namespace gpumem::trace {

void Barriers::arrive(Warp& warp, const Arrival& arrival) {
  const int lane = first_lane(warp.active);
  if (arrival.barrier >= kCount) {
    throw Defect(warp.describe(lane, fmt::format("uses barrier {}, and a block has 16", arrival.barrier)));
  }
  if (arrival.threads && (*arrival.threads == 0 || *arrival.threads % kLanes != 0)) {
    throw Defect(
        warp.describe(lane, fmt::format("uses a barrier for {} threads, not whole warps", *arrival.threads)));
  }
  const auto number = static_cast<int>(arrival.barrier);
  Barrier& barrier = barriers_[number];
  Barrier::PartOfWarp& part = barrier.gathering[warp.index];
  if (arrival.aligned && part.lanes != 0 && part.sequel != arrival.sequel) {
    throw Defect(warp.describe(
        lane, fmt::format("waits at a barrier that cannot complete: others of its warp wait at {}",
                          warp.block.program.lines[part.line].name())));
  }
  part = {part.lanes | warp.active, arrival.sequel, warp.line()};
  barrier.threads = arrival.threads;
  barrier.votes.ayes += std::popcount(warp.active & arrival.ayes);
  barrier.votes.noes += std::popcount(warp.active & ~arrival.ayes);
  if (arrival.threads) warp.block.ordering.release(warp.index, warp.active, barrier.view);
  if (arrival.sequel != nullptr) warp.wait_at_barrier(number, *arrival.sequel);
  advance(warp, number);
}

void Barriers::notice_exit(Warp& warp) {
  for (const auto& [number, barrier] : barriers_) advance(warp, number);
}

void Barriers::advance(Warp& warp, int number) {
  Block& block = warp.block;
  Barrier& barrier = barriers_[number];
  if (Mask& lanes = barrier.gathering[warp.index].lanes; lanes != 0 && (warp.live() & ~lanes) == 0) {
    lanes = 0;
    barrier.warps |= bit(warp.index);
    ++barrier.arrivals;
  }
  const auto has_come = [&](const Warp& other) { return (barrier.warps & bit(other.index)) != 0; };
  // Warps run in order, so the search for one that is awaited starts at the last.
  const auto is_awaited = [&](const Warp& other) { return other.live() != 0 && !has_come(other); };
  if (barrier.arrivals == 0 ||
      (barrier.threads ? barrier.arrivals * kLanes < *barrier.threads
                       : std::ranges::any_of(block.warps | std::views::reverse, is_awaited))) {
    return;
  }

  if (!barrier.threads) block.ordering.synchronize_block();
  for (Warp& other : block.warps) {
    if (!has_come(other)) continue;
    const Mask waited = other.pass_barrier(number, barrier.votes);
    if (barrier.threads) block.ordering.acquire(other.index, waited, barrier.view);
  }
  barrier.warps = barrier.arrivals = 0;
  barrier.votes = {};
  barrier.view.clear();
}

}  // namespace gpumem::trace

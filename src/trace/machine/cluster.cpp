#include "trace/machine/cluster.hpp"

#include <fmt/format.h>

#include "trace/machine/grid.hpp"
#include "util/error.hpp"

namespace gpumem::trace {
namespace {

constexpr int kClusterBarrier = Barriers::kCount;  // a number that none of a block's own has

}  // namespace

void Cluster::start(Dim3 at, uint64_t weight) {
  position = at;
  mbarriers.clear();
  arrived_.assign(blocks.size() * blocks[0]->warps.size(), 0);
  arrivals_ = 0;
  gathered_.clear();
  completed_.clear();
  asynchronous_agents_ = 0;
  visits_.clear();
  for (Block* block : blocks) block->start(weight);
}

Mask& Cluster::arrived(const Warp& warp) { return arrived_[warp.agent(0) / kLanes]; }

void Cluster::arrive(Warp& warp) {
  if (const Mask twice = arrived(warp) & warp.active; twice != 0)
    throw Defect(
        warp.describe(first_lane(twice), "arrives at its cluster's barrier twice with no wait in between"));
  arrived(warp) |= warp.active;
  ++arrivals_;
  warp.block.ordering.release_all(warp.index, warp.active, gathered_);
  complete_phase_if_due();
}

void Cluster::wait(Warp& warp) {
  static const Sequel kNothing;
  warp.block.ordering.acquire(warp.index, warp.active & ~arrived(warp), completed_);
  warp.active &= arrived(warp);
  if (warp.active != 0) warp.wait_at_barrier(kClusterBarrier, kNothing);
}

void Cluster::complete_phase_if_due() {
  for (const Block* block : blocks) {
    if (std::ranges::any_of(block->warps,
                            [&](const Warp& warp) { return (warp.live() & ~arrived(warp)) != 0; }))
      return;
  }
  completed_ = gathered_;
  std::ranges::fill(arrived_, 0);
  arrivals_ = 0;
  for (Block* block : blocks) {
    for (Warp& warp : block->warps)
      block->ordering.acquire(warp.index, warp.pass_barrier(kClusterBarrier, {}), completed_);
  }
}

Block& Cluster::owner_of(const std::byte* shared) const {
  return **std::ranges::find_if(blocks, [&](Block* block) {
    return reinterpret_cast<Address>(shared) - reinterpret_cast<Address>(block->memory.shared()) <
           block->memory.shared_size();
  });
}

Block& Cluster::block_of_agent(int agent) const {
  return *blocks.at(agent / kLanes / blocks[0]->warps.size());
}

int Cluster::new_agent() {
  if (asynchronous_agents_ == kMostAsynchronousAgents)
    throw Unsupported("it has too many mbarriers to trace");
  return blocks[0]->ordering.other_blocks() + ++asynchronous_agents_;
}

void Cluster::note_visit(const Warp& warp, Mask lanes, const Block& owner) {
  if (&owner == &warp.block) return;
  const Ordering& ordering = warp.block.ordering;
  for (const int lane : LanesOf{lanes})
    visits_[{&owner, warp.agent(lane)}] = {ordering.now(), static_cast<uint16_t>(warp.agent(lane)),
                                           warp.line()};
  check_started(warp, first_lane(lanes), owner);
}

void Cluster::check_started(const Warp& warp, int lane, const Block& owner) const {
  if (!completed_.empty() || &owner == &warp.block) return;
  warp.block.findings.add_race(true, [&] {
    return warp.describe(
        lane, fmt::format(
                  "reaches the shared memory of {}, which may not have started: no cluster.sync() came first",
                  owner.name()));
  });
}

void Cluster::check_exits() const {
  for (const Block* owner : blocks) {
    for (auto visit = visits_.lower_bound({owner, 0}); visit != visits_.end() && visit->first.first == owner;
         ++visit) {
      const Stamp stamp = visit->second;
      if (owner->ordering.precedes_some_thread(stamp)) continue;
      return owner->findings.add_race(true, [&] {
        const Block& visitor = block_of_agent(stamp.agent);
        return visitor.describe(
            stamp.agent - visitor.ordering.first_agent, stamp.line,
            fmt::format("reaches the shared memory of {}, which may have exited: no cluster.sync() follows",
                        owner->name()));
      });
    }
  }
}

}  // namespace gpumem::trace

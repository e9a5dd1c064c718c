#include "trace/machine/ordering.hpp"

#include "util/units.hpp"

namespace gpumem::trace {

GPUMEM_VECTOR_LOOPS void merge(View& into, std::span<const Time> from) {
  if (into.size() < from.size()) into.resize(from.size());
  for (size_t agent = 0; agent < from.size(); ++agent) into[agent] = std::max(into[agent], from[agent]);
}

Ordering::Ordering(Time& clock, int threads, int rank, int cluster_blocks)
    : first_agent(rank * static_cast<int>(round_up(threads, kLanes))),
      now_(clock),
      threads_(threads),
      cluster_threads_(cluster_blocks * static_cast<int>(round_up(threads, kLanes))),
      known_agents_(first_agent + threads),
      common_(cluster_threads_ + 1 + kMostAsynchronousAgents),
      groups_(divide_up(threads, kLanes)) {}

void Ordering::start_block() {
  for (std::vector<Group>& groups : groups_) groups.clear();
  synchronize_block();
  common_[other_blocks()] = 0;
  block_start_ = now_;
}

bool Ordering::precedes_some_thread(Stamp stamp) const {
  for (int thread = 0; thread < threads_; ++thread) {
    if (precedes(stamp, first_agent + thread)) return true;
  }
  return false;
}

bool Ordering::has_learnt(Stamp stamp, int thread) const {
  for (const Group& group : groups_[thread / kLanes]) {
    if ((group.lanes & bit(thread % kLanes)) == 0) continue;
    return stamp.agent < group.view.size() && stamp.time < group.view[stamp.agent];
  }
  return false;
}

void Ordering::release(int warp, Mask lanes, View& view) {
  for (const Group& group : groups_[warp]) {
    if ((group.lanes & lanes) != 0) merge(view, group.view);
  }
  view.resize(std::max<size_t>(view.size(), first_agent + threads_));
  ++now_;
  for (const int lane : LanesOf{lanes}) view[first_agent + warp * kLanes + lane] = now_;
}

void Ordering::release(int agent, View& view) {
  view.resize(std::max<size_t>(view.size(), agent + 1));
  view[agent] = ++now_;
}

void Ordering::release_all(int warp, Mask lanes, View& view) {
  release(warp, lanes, view);
  merge(view, std::span(common_).first(known_agents_));
}

void Ordering::acquire(int warp, Mask lanes, const View& view) {
  if (view.empty()) return;
  std::vector<Group>& groups = groups_[warp];
  for (size_t i = 0; i < groups.size() && lanes != 0; ++i) {
    const Mask learning = groups[i].lanes & lanes;
    if (learning == 0) continue;
    if (learning != groups[i].lanes) groups.push_back({groups[i].lanes & ~lanes, groups[i].view});
    groups[i].lanes = learning;
    merge(groups[i].view, view);
    lanes &= ~learning;
  }
  if (lanes != 0) groups.push_back({lanes, view});
}

void Ordering::synchronize(int warp, Mask lanes) {
  scratch_.clear();
  release(warp, lanes, scratch_);
  std::vector<Group>& groups = groups_[warp];
  for (Group& group : groups) group.lanes &= ~lanes;
  std::erase_if(groups, [](const Group& group) { return group.lanes == 0; });
  groups.push_back({lanes, scratch_});
}

void Ordering::synchronize_block() {
  for (std::vector<Group>& groups : groups_) {
    for (const Group& group : groups) {
      merge(common_, group.view);
      known_agents_ = std::max(known_agents_, group.view.size());
    }
    groups.clear();
  }
  published_.clear();
  std::fill_n(common_.begin() + first_agent, threads_, ++now_);
}

}  // namespace gpumem::trace

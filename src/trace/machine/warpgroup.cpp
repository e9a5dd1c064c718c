#include "trace/machine/warpgroup.hpp"

#include "trace/machine/block.hpp"

namespace gpumem::trace {
namespace {

constexpr int kWarpgroupBarrier = Barriers::kCount + 1;  // after the block's own and the cluster's

}  // namespace

bool Warpgroup::arrive(Warp& warp) {
  static const Sequel kNothing;
  if (arrivals_ > 0 && step_ != warp.step())
    throw Defect(warp.describe(0, "runs another wgmma than the rest of its warpgroup"));
  step_ = warp.step();
  if (++arrivals_ < kWarps) {
    warp.wait_at_barrier(kWarpgroupBarrier, kNothing);
    return false;
  }
  arrivals_ = 0;
  ++products_;
  if (!agent_) agent_ = warp.block.cluster.new_agent();
  for (Warp& member : warps) member.pass_barrier(kWarpgroupBarrier, {});
  return true;
}

void Warpgroup::add_read(const Warp& reader, Region region) {
  reads_.push_back({products_, region, reader.agent(0)});
}

void Warpgroup::land_reads_of(uint64_t products) {
  Block& block = warps[0].block;
  for (; !reads_.empty() && reads_.front().product <= products; reads_.pop_front())
    block.shadow.settle(reads_.front().region, reads_.front().reader, *agent_);
  if (agent_) block.ordering.release(*agent_, finished_);
}

void Warpgroup::wait(const Warp& warp, uint64_t groups_left) {
  std::deque<uint64_t>& commits = commits_[warp.index % kWarps];
  if (commits.size() <= groups_left) return;
  commits.erase(commits.begin(), commits.end() - static_cast<ptrdiff_t>(groups_left) - 1);
  land_reads_of(commits.front());
  commits.pop_front();
  warp.block.ordering.acquire(warp.index, warp.active, finished_);
}

void Warpgroup::end_block() {
  land_reads_of(products_);
  arrivals_ = products_ = 0;
  for (std::deque<uint64_t>& commits : commits_) commits.clear();
  agent_.reset();
  finished_.clear();
}

}  // namespace gpumem::trace

#include "trace/machine/asynchrony.hpp"

#include "trace/machine/block.hpp"

namespace gpumem::trace {

CopyGroups::CopyGroups(Block& block) : block_(block), threads_(block.threads) {}

void CopyGroups::add(int thread, Region region) {
  threads_[thread].copies.emplace_back() = {static_cast<uint32_t>(region.address),
                                            static_cast<uint32_t>(region.bytes), threads_[thread].committed};
  used_ = true;
}

void CopyGroups::settle(int thread, uint64_t groups, int agent) {
  std::vector<Copy>& copies = threads_[thread].copies;
  auto copy = copies.begin();
  for (; copy != copies.end() && copy->group < groups; ++copy)
    block_.shadow.settle({copy->offset, copy->bytes}, block_.ordering.first_agent + thread, agent);
  copies.erase(copies.begin(), copy);
}

void CopyGroups::wait(int thread, uint64_t groups_left) {
  const uint64_t committed = threads_[thread].committed;
  settle(thread, committed - std::min(committed, groups_left), block_.ordering.first_agent + thread);
}

void CopyGroups::hand_over(int thread, int agent) { settle(thread, ~0ULL, agent); }

void CopyGroups::end_block() {
  if (!std::exchange(used_, false)) return;
  for (int thread = 0; std::cmp_less(thread, threads_.size()); ++thread)
    hand_over(thread, block_.ordering.first_agent + thread);
}

void Mbarrier::complete_phase_if_due() {
  if (pending != 0 || pending_bytes != 0) return;
  ++phase;
  pending = expected;
  completed = gathered;
}

}  // namespace gpumem::trace

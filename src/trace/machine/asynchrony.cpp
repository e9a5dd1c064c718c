#include "trace/machine/asynchrony.hpp"

#include "trace/machine/block.hpp"
#include "util/units.hpp"

namespace gpumem::trace {

CopyGroups::CopyGroups(Block& block) : block_(block), warps_(divide_up(block.threads, kLanes)) {}

GPUMEM_VECTOR_LOOPS void CopyGroups::add(const Warp& warp, Mask lanes, const PerLane<std::byte*>& in_shared,
                                         uint64_t bytes) {
  OfWarp& own = warps_[warp.index];
  Copies& copies = own.copies.emplace_back();
  copies.groups = own.committed, copies.lanes = lanes, copies.bytes = bytes;
  const auto origin = reinterpret_cast<Address>(block_.memory.shared());
  for (int lane = 0; lane < kLanes; ++lane)
    copies.offsets[lane] = reinterpret_cast<Address>(in_shared[lane]) - origin;
}

GPUMEM_VECTOR_LOOPS void CopyGroups::commit(const Warp& warp) {
  PerLane<uint32_t>& committed = warps_[warp.index].committed;
  const Mask lanes = warp.active;
  for (int lane = 0; lane < kLanes; ++lane) committed[lane] += (lanes & kLaneBits[lane]) != 0 ? 1 : 0;
}

void CopyGroups::wait(const Warp& warp, uint64_t groups_left) {
  settle(warp, warp.active, static_cast<int32_t>(std::min<uint64_t>(groups_left, INT32_MAX)), std::nullopt);
}

GPUMEM_VECTOR_LOOPS void CopyGroups::settle(const Warp& warp, Mask lanes, int32_t groups_left,
                                            std::optional<int> agent) {
  OfWarp& own = warps_[warp.index];
  auto copies = own.copies.begin();
  for (; copies != own.copies.end() && lanes != 0; ++copies) {
    Mask due = 0;
#pragma GCC unroll 1
    for (int lane = 0; lane < kLanes; ++lane)
      due |=
          kLaneBits[lane] &
          -static_cast<Mask>(static_cast<int32_t>(own.committed[lane] - copies->groups[lane]) > groups_left);
    lanes &= due;
    block_.shadow.settle(warp, lanes & copies->lanes, copies->offsets, copies->bytes, agent);
    copies->lanes &= ~lanes;
  }
  own.copies.erase(
      std::remove_if(own.copies.begin(), copies, [](const Copies& each) { return each.lanes == 0; }), copies);
}

void CopyGroups::end_block() {
  for (const Warp& warp : block_.warps) {
    if (!warps_[warp.index].copies.empty()) hand_over(warp, kAllLanes, block_.ordering.first_agent);
  }
}

void Mbarrier::complete_phase_if_due() {
  if (pending != 0 || pending_bytes != 0) return;
  ++phase;
  pending = expected;
  completed = gathered;
}

}  // namespace gpumem::trace

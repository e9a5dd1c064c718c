#pragma once

// What the instructions that touch memory have in common.

#include "trace/machine/block.hpp"
#include "trace/ops/opcodes.hpp"

namespace gpumem::trace {

// How often a spin loop repeats before the rest of its warp goes on without it. Timing loops reread volatile
// memory too, and their warps must stay together.
constexpr uint32_t kPatienceWithLocks = 16;
constexpr uint32_t kPatienceWithLoads = 1 << 16;

// Takes what tells the card how to cache and order an access. Here every access takes effect at once.
// True if the last operand was a cache policy.
bool take_hints(Decoder& d);

// For a fence, and before an access that releases.
void emit_fence(Decoder& d);

// Like AddressSpace::locate, for an instruction that is defined only on shared memory.
Targets locate_shared(Warp& warp, const Access& access, Mask lanes);

// Of one lane's run of bytes.
Targets locate_run(Warp& warp, int lane, const Access& access, Address address);
Address address_of(Warp& warp, int lane, const Access& access);

// Calls `visit(owner, part)` for each block in whose shared memory some targets lie, with those as
// `part.shared`.
template <class Visit>
void for_each_owner(Warp& warp, const Targets& targets, Visit visit) {
  if (targets.shared != 0) visit(warp.block, targets);
  Cluster& cluster = warp.block.cluster;
  for (Mask rest = targets.remote; rest != 0;) {
    Block& owner = cluster.owner_of(targets.host[first_lane(rest)]);
    Targets part{targets.host};
    for (const int lane : LanesOf{rest})
      part.shared |= &cluster.owner_of(targets.host[lane]) == &owner ? bit(lane) : 0;
    rest &= ~part.shared;
    cluster.note_visit(warp, part.shared, owner);
    visit(owner, part);
  }
}

// Room for what each lane is about to store.
class Staging {
 public:
  static constexpr uint64_t kWidest = 32;

  Staging() {
    for (int lane = 0; lane < kLanes; ++lane) values[lane] = bytes_[lane].data();
  }

  PerLane<std::byte*> values;

 private:
  PerLane<std::array<std::byte, kWidest>> bytes_;
};

// Stores `bytes` of each of `values` at the targets of `lanes`. The shadows check them.
void store(Warp& warp, const Targets& targets, Mask lanes, uint64_t bytes, const PerLane<std::byte*>& values,
           Manner manner, GlobalOp op);

}  // namespace gpumem::trace

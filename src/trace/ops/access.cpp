#include "trace/ops/access.hpp"

namespace gpumem::trace {
namespace {

template <size_t kBytes>
void copy_lanes(const PerLane<std::byte*>& to, const PerLane<std::byte*>& from, Mask lanes) {
  for (const int lane : LanesOf{lanes}) std::memcpy(to[lane], from[lane], kBytes);
}

}  // namespace

bool take_hints(Decoder& d) {
  const bool has_policy = d.take("L2::cache_hint");
  if (has_policy) d.operand(d.operand_count() - 1);
  d.ignore({"weak", "relaxed", "acquire", "release", "acq_rel", "cta", "cluster", "gpu", "sys"});
  d.ignore({"nc", "ca", "cg", "cs", "lu", "cv", "wb", "wt", "L1::", "L2::"});
  return has_policy;
}

void emit_fence(Decoder& d) {
  d.note_fence();
  d.emit([beyond_block = !d.has("cta")](Warp& warp) { warp.block.global_shadow.fence(warp, beyond_block); });
}

void store(Warp& warp, const Targets& targets, Mask lanes, uint64_t bytes, const PerLane<std::byte*>& values,
           Manner manner, GlobalOp op) {
  if (targets.watched != 0) warp.block.global_shadow.write(warp, targets, bytes, values, op);
  for_each_owner(warp, targets, [&](Block& owner, const Targets& part) {
    owner.shadow.write(warp, part, bytes, values, manner);
  });
  constexpr std::array kBySize{copy_lanes<1>, copy_lanes<2>,  copy_lanes<4>,
                               copy_lanes<8>, copy_lanes<16>, copy_lanes<32>};
  kBySize[std::countr_zero(bytes)](targets.host, values,
                                   lanes & ~(targets.shared | targets.remote | targets.watched));
}

Address address_of(Warp& warp, int lane, const Access& access) {
  const Address address = warp[access.base].get<Address>(lane) + access.offset;
  return access.wide_base ? address : static_cast<uint32_t>(address);
}

Targets locate_run(Warp& warp, int lane, const Access& access, Address address) {
  PerLane<Address> addresses;
  addresses.fill(address);
  return warp.block.memory.locate(warp, access, addresses, bit(lane));
}

Targets locate_shared(Warp& warp, const Access& access, Mask lanes) {
  const Targets targets = warp.block.memory.locate(warp, access, lanes);
  if (const Mask elsewhere = lanes & ~targets.shared; elsewhere != 0) {
    throw Defect(warp.describe(first_lane(elsewhere),
                               targets.remote != 0
                                   ? "gives an address in another block, where only its own will do"
                                   : "gives an address that is not in shared memory"));
  }
  return targets;
}

}  // namespace gpumem::trace

#include "trace/ops/transfer.hpp"

namespace gpumem::trace {
namespace {

using Gather = void (*)(Register& to, const PerLane<std::byte*>& from, uint64_t offset);
using Scatter = void (*)(const PerLane<std::byte*>& to, uint64_t offset, const Register& from);

template <class Element, class Value>
void gather(Register& to, const PerLane<std::byte*>& from, uint64_t offset) {
  for (int lane = 0; lane < kLanes; ++lane) {
    Element element;
    std::memcpy(&element, from[lane] + offset, sizeof element);
    to.set(lane, static_cast<Value>(element));
  }
}

template <class Element>
void scatter(const PerLane<std::byte*>& to, uint64_t offset, const Register& from) {
  for (int lane = 0; lane < kLanes; ++lane) {
    const auto element = from.get<Element>(lane);
    std::memcpy(to[lane] + offset, &element, sizeof element);
  }
}

// A load extends its elements to the width of their registers.
template <class Value>
Gather gather_for(Type type) {
  switch (type.element) {
    case DType::i8: return gather<int8_t, Value>;
    case DType::i16: return gather<int16_t, Value>;
    case DType::i32: return gather<int32_t, Value>;
    default: break;
  }
  constexpr std::array<Gather, 4> kBySize{gather<uint8_t, Value>, gather<uint16_t, Value>,
                                          gather<uint32_t, Value>, gather<uint64_t, Value>};
  return kBySize.at(std::countr_zero(type.bytes()));
}

Scatter scatter_for(Type type) {
  constexpr std::array<Scatter, 4> kBySize{scatter<uint8_t>, scatter<uint16_t>, scatter<uint32_t>,
                                           scatter<uint64_t>};
  return kBySize.at(std::countr_zero(type.bytes()));
}

Targets locate_and_count(Warp& warp, const Transfer& transfer) {
  const Targets targets = warp.block.memory.locate(warp, transfer.access, warp.active);
  Tally& tally = warp.block.tally;
  using enum Tally::Kind;
  if (transfer.is_indexed_constant)
    tally.count(warp, constant_load, targets, warp.active, model::Op::load, {0, transfer.access.bytes});
  if (!transfer.is_counted) return targets;
  const bool writes = transfer.access.writes;
  const model::Op op = writes ? model::Op::store : model::Op::load;
  const Mask local = warp.block.has_stack ? targets.local : 0;
  for (const Region part : transfer.requests.issued) {
    tally.count(warp, writes ? global_store : global_load, targets, targets.global, op, part);
    tally.count(warp, writes ? local_store : local_load, targets, local, op, part);
    tally.count(warp, writes ? shared_store : shared_load, targets, targets.shared, op, part);
    tally.count(warp, writes ? cluster_store : cluster_load, targets, targets.remote, op, part);
  }
  return targets;
}

void check_shared_read(Warp& warp, const Transfer& transfer, Block& owner, const Targets& targets) {
  bool met_unwritten = false;
  for (const Region part : transfer.requests.used)
    met_unwritten |= owner.shadow.read(warp, targets, part, transfer.manner);
  if (!met_unwritten) return;
  const uint64_t bytes = transfer.type.bytes();
  for (size_t i = 0; i < transfer.registers.size(); ++i) {
    for (const int lane : LanesOf{targets.shared})
      warp.doubts.check_load(warp, transfer.registers[i], lane, targets.host[lane] + i * bytes, bytes);
  }
}

// An undefined value may wait in shared memory or in a local array, and nowhere else.
void follow_stored_doubts(Warp& warp, const Transfer& transfer, const Targets& targets) {
  Block& block = warp.block;
  const uint64_t bytes = transfer.type.bytes();
  const Mask local = transfer.is_counted ? targets.local : 0;
  for (size_t i = 0; i < transfer.registers.size(); ++i) {
    warp.doubts.require_defined(warp, transfer.registers[i], warp.active & ~targets.shared & ~local);
    const PerLane<Origin> origins = warp.doubts.of(transfer.registers[i]);
    for (const int lane : LanesOf{targets.shared})
      block.shared_doubts.set({targets.host[lane] - block.memory.shared() + i * bytes, bytes}, origins[lane]);
    for (const int lane : LanesOf{targets.local})
      block.local_doubts.set({targets.host[lane] - block.memory.stack(0) + i * bytes, bytes}, origins[lane]);
  }
}

void follow_local_read(Warp& warp, const Transfer& transfer, const Targets& targets) {
  const uint64_t bytes = transfer.type.bytes();
  for (size_t i = 0; i < transfer.registers.size(); ++i) {
    for (const int lane : LanesOf{targets.local}) {
      const Origin origin =
          warp.block.local_doubts.of({targets.host[lane] - warp.block.memory.stack(0) + i * bytes, bytes});
      if (origin.exists()) warp.doubts.set(warp, transfer.registers[i], lane, origin);
    }
  }
}

}  // namespace

void emit_load(Decoder& d, const Transfer& transfer) {
  const bool wide = std::ranges::any_of(transfer.registers, [&](Reg reg) { return d.is_wide(reg); });
  const Gather read = wide ? gather_for<int64_t>(transfer.type) : gather_for<int32_t>(transfer.type);
  d.emit([transfer, wide, read, bytes = transfer.type.bytes()](Warp& warp) {
    const Targets targets = locate_and_count(warp, transfer);
    for_each_owner(warp, targets, [&](Block& owner, const Targets& part) {
      check_shared_read(warp, transfer, owner, part);
    });
    if (targets.local != 0 && warp.doubts.any()) follow_local_read(warp, transfer, targets);
    if (targets.watched != 0) {
      for (const Region part : transfer.requests.used)
        warp.block.global_shadow.read(warp, targets, part, transfer.global_op);
    }
    Register values;
    for (size_t i = 0; i < transfer.registers.size(); ++i) {
      read(values, targets.host, i * bytes);
      warp[transfer.registers[i]].assign(values, warp.active, wide);
    }
    if (transfer.may_spin) {
      const int lane = first_lane(warp.active);
      warp.poll(reinterpret_cast<Address>(targets.host[lane]) ^ uint64_t{values.low[lane]} << 32,
                transfer.manner == Manner::atomic ? kPatienceWithLocks : kPatienceWithLoads);
    }
  });
}

void emit_store(Decoder& d, const Transfer& transfer) {
  d.emit([transfer, write = scatter_for(transfer.type), bytes = transfer.type.bytes()](Warp& warp) {
    const Targets targets = locate_and_count(warp, transfer);
    const Staging staging;
    for (size_t i = 0; i < transfer.registers.size(); ++i)
      write(staging.values, i * bytes, warp[transfer.registers[i]]);
    store(warp, targets, warp.active, transfer.access.bytes, staging.values, transfer.manner,
          transfer.global_op);
    if (warp.doubts.any()) follow_stored_doubts(warp, transfer, targets);
  });
}

}  // namespace gpumem::trace

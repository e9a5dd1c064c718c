// Loads and stores.

#include "trace/ops/access.hpp"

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
  return kBySize[std::countr_zero(type.bytes())];
}

Scatter scatter_for(Type type) {
  constexpr std::array<Scatter, 4> kBySize{scatter<uint8_t>, scatter<uint16_t>, scatter<uint32_t>,
                                           scatter<uint64_t>};
  return kBySize[std::countr_zero(type.bytes())];
}

// What ld and st share.
struct Transfer {
  Transfer(Decoder& d, Type type, std::vector<Reg> data, bool writes)
      : element_bytes(type.bytes()),
        registers(std::move(data)),
        op(writes ? model::Op::store : model::Op::load) {
    const std::string_view vector = d.take_any({"v2", "v4", "v8"});
    const size_t elements = vector.empty() ? 1 : vector[1] - '0';
    const std::string_view order = d.take_any({"volatile", "relaxed", "acquire", "release"});
    if (order == "acquire" || order == "release") d.note_fence();
    may_spin = !order.empty();
    manner = order.empty() || order == "volatile" ? Manner::plain : Manner::atomic;
    take_hints(d);

    const size_t address = writes ? 0 : 1;
    access = d.access(address, d.take_space(), elements * element_bytes, writes);
    const uint64_t widest = access.space == Space::shared ? model::kWidestLane : Staging::kWidest;
    if (registers.size() != elements || access.bytes > widest) throw NotCovered{};

    // The parameters of calls lie in the stack here, and in registers on the card.
    is_counted = access.space != Space::param;
    const std::optional<Symbol> symbol = d.symbol(d.operand(address));
    if (access.space == Space::param && (symbol ? symbol->in_frame : !d.in_kernel()))
      access.space = Space::local;

    const std::vector<Region> whole{{0, access.bytes}};
    shared = d.planned_requests() != nullptr ? *d.planned_requests() : SharedRequests{whole, whole};
    if (shared.used.size() == elements) shared.used = whole;
  }

  void count(Warp& warp, const Targets& targets) const {
    if (!is_counted) return;
    Tally& tally = warp.block.tally;
    const Region whole{0, access.bytes};
    if (targets.global != 0) tally.count(warp, targets, model::Space::global, targets.global, op, whole);
    if (targets.local != 0) tally.count(warp, targets, model::Space::local, targets.local, op, whole);
    for (const Region part : shared.issued)
      tally.count(warp, targets, model::Space::shared, targets.shared, op, part);
  }

  void check_shared_read(Warp& warp, const Targets& targets) const {
    bool met_unwritten = false;
    for (const Region part : shared.used)
      met_unwritten |= warp.block.shadow.read(warp, targets, part, manner);
    for (size_t i = 0; met_unwritten && i < registers.size(); ++i) {
      for (const int lane : LanesOf{targets.shared}) {
        warp.doubts.check_load(warp, registers[i], lane, targets.host[lane] + i * element_bytes,
                               element_bytes);
      }
    }
  }

  uint64_t element_bytes;
  std::vector<Reg> registers;
  model::Op op;
  Access access;
  Manner manner;
  bool may_spin;
  bool is_counted;
  SharedRequests shared;
};

void load(Decoder& d) {
  const Type type = d.take_type();
  const Transfer transfer(d, type, d.results(), false);
  const bool wide = std::ranges::any_of(transfer.registers, [&](Reg reg) { return d.is_wide(reg); });
  d.emit([transfer, wide, read = wide ? gather_for<int64_t>(type) : gather_for<int32_t>(type)](Warp& warp) {
    const Targets targets = warp.block.memory.locate(warp, transfer.access, warp.active);
    transfer.count(warp, targets);
    if (targets.shared != 0) transfer.check_shared_read(warp, targets);
    Register values;
    for (size_t i = 0; i < transfer.registers.size(); ++i) {
      read(values, targets.host, i * transfer.element_bytes);
      warp[transfer.registers[i]].assign(values, warp.active, wide);
    }
    if (transfer.may_spin) {
      const int lane = first_lane(warp.active);
      warp.poll(reinterpret_cast<Address>(targets.host[lane]) ^ uint64_t{values.low[lane]} << 32,
                transfer.manner == Manner::atomic ? kPatienceWithLocks : kPatienceWithLoads);
    }
  });
}

void store(Decoder& d) {
  const Type type = d.take_type();
  d.emit([transfer = Transfer(d, type, d.sources(1, type), true), write = scatter_for(type)](Warp& warp) {
    const Targets targets = warp.block.memory.locate(warp, transfer.access, warp.active);
    transfer.count(warp, targets);
    const Staging staging;
    for (size_t i = 0; i < transfer.registers.size(); ++i) {
      write(staging.values, i * transfer.element_bytes, warp[transfer.registers[i]]);
    }
    store(warp, targets, warp.active, transfer.access.bytes, staging.values, transfer.manner);
  });
}

void prefetch(Decoder& d) {
  d.take_space();
  d.ignore({"L1", "L2", "L2::"});
  d.operand(0);
}

void create_cache_policy(Decoder& d) {
  d.ignore({"fractional", "L2::", "b64"});
  if (d.operand_count() > 1) d.operand(1);
  d.copy(d.result(), d.constant(0));
}

}  // namespace

Opcodes memory_opcodes() {
  return {{"ld", load},
          {"ldu", load},
          {"st", store},
          {"prefetch", prefetch},
          {"createpolicy", create_cache_policy}};
}

}  // namespace gpumem::trace

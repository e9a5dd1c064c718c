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

// Moving each lane's vector whole and then parting the words is quicker than four gathers.
GPUMEM_VECTOR_LOOPS void gather_four_words(Warp& warp, std::span<const Reg> registers,
                                           const PerLane<std::byte*>& from) {
  PerLane<std::array<uint32_t, 4>> vectors;
  for (int lane = 0; lane < kLanes; ++lane) std::memcpy(&vectors[lane], from[lane], sizeof vectors[lane]);
  std::array<PerLane<uint32_t>, 4> words;
  for (int lane = 0; lane < kLanes; ++lane) {
    for (size_t i = 0; i < words.size(); ++i) words[i][lane] = vectors[lane][i];
  }
  for (size_t i = 0; i < words.size(); ++i) warp[registers[i]].low = words[i];
}

template <class Element>
void scatter(const PerLane<std::byte*>& to, uint64_t offset, const Register& from) {
  for (int lane = 0; lane < kLanes; ++lane) {
    const auto element = from.get<Element>(lane);
    std::memcpy(to[lane] + offset, &element, sizeof element);
  }
}

GPUMEM_VECTOR_LOOPS PerLane<std::byte*> words_of(Register& values) {
  PerLane<std::byte*> words;
  for (int lane = 0; lane < kLanes; ++lane) words[lane] = reinterpret_cast<std::byte*>(&values.low[lane]);
  return words;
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

class Load {
 public:
  Load(const Decoder& d, Transfer transfer)
      : transfer_(std::move(transfer)),
        is_wide_(std::ranges::any_of(transfer_.registers, [&](Reg reg) { return d.is_wide(reg); })),
        gather_(is_wide_ ? gather_for<int64_t>(transfer_.type) : gather_for<int32_t>(transfer_.type)) {}

  void operator()(Warp& warp) const {
    if (!is_plain_shared_ || !load_quickly(warp)) load(warp);
  }

 private:
  void fill_registers(Warp& warp, const PerLane<std::byte*>& from) const {
    if (element_bytes_ == 4 && !is_wide_ && warp.active == kAllLanes) {
      if (transfer_.registers.size() == 4) return gather_four_words(warp, transfer_.registers, from);
      if (transfer_.registers.size() == 1 && are_consecutive(from, 4)) {
        std::memcpy(warp[transfer_.registers[0]].low.data(), from[0], sizeof Register::low);
        return;
      }
    }
    uint64_t offset = 0;
    for (const Reg reg : transfer_.registers) {
      Register all;
      gather_(warp.active == kAllLanes ? warp[reg] : all, from, offset);
      if (warp.active != kAllLanes) warp[reg].assign(all, warp.active, is_wide_);
      offset += element_bytes_;
    }
  }

  // For the commonest request of all: within one shared array, of values that all threads may read. It does
  // nothing for any other.
  GPUMEM_VECTOR_LOOPS bool load_quickly(Warp& warp) const {
    Block& block = warp.block;
    const Access& access = transfer_.access;
    const auto place = [&](Region part) {
      return block.patterns.place({.width = static_cast<int>(part.bytes), .lanes = warp.active},
                                  warp[access.base].low, access.offset + part.address);
    };
    const PlacedRequest request = place({0, access.bytes});
    std::byte* origin = block.memory.origin_in_shared(request);
    if (origin == nullptr || block.shared_doubts.any() ||
        !block.shadow.read_quickly(warp, request.pattern, origin))
      return false;

    PerLane<std::byte*> from;
    for (int lane = 0; lane < kLanes; ++lane) from[lane] = origin + request.pattern.offsets[lane];
    const model::Cost of_whole = request.pattern.cost;
    for (const Region part : transfer_.requests.issued)
      block.tally.add(warp, Tally::Kind::shared_load,
                      part.address == 0 && part.bytes == access.bytes ? of_whole : place(part).pattern.cost);
    fill_registers(warp, from);
    return true;
  }

  void load(Warp& warp) const {
    const Targets targets = locate_and_count(warp, transfer_);
    for_each_owner(warp, targets, [&](Block& owner, const Targets& part) {
      check_shared_read(warp, transfer_, owner, part);
    });
    if (targets.local != 0 && warp.doubts.any()) follow_local_read(warp, transfer_, targets);
    if (targets.watched != 0) {
      for (const Region part : transfer_.requests.used)
        warp.block.global_shadow.read(warp, targets, part, transfer_.global_op);
    }
    fill_registers(warp, targets.host);
    if (transfer_.may_spin) {
      const int lane = first_lane(warp.active);
      warp.poll(reinterpret_cast<Address>(targets.host[lane]) ^
                    uint64_t{warp[transfer_.registers.back()].low[lane]} << 32,
                transfer_.manner == Manner::atomic ? kPatienceWithLocks : kPatienceWithLoads);
    }
  }

  Transfer transfer_;
  bool is_wide_;
  Gather gather_;
  uint64_t element_bytes_ = transfer_.type.bytes();
  bool is_plain_shared_ = transfer_.access.space == Space::shared && transfer_.is_counted &&
                          !transfer_.may_spin && transfer_.requests.used.size() == 1 &&
                          transfer_.requests.used[0].bytes == transfer_.access.bytes;
};

}  // namespace

void emit_load(Decoder& d, const Transfer& transfer) { d.emit(Load(d, transfer)); }

void emit_store(Decoder& d, const Transfer& transfer) {
  d.emit([transfer, write = scatter_for(transfer.type), bytes = transfer.type.bytes()](Warp& warp) {
    const Targets targets = locate_and_count(warp, transfer);
    const auto store_from = [&](const PerLane<std::byte*>& values) {
      store(warp, targets, warp.active, transfer.access.bytes, values, transfer.manner, transfer.global_op);
    };
    if (transfer.registers.size() == 1 && bytes <= 4) {
      store_from(words_of(warp[transfer.registers[0]]));
    } else {
      const Staging staging;
      for (size_t i = 0; i < transfer.registers.size(); ++i)
        write(staging.values, i * bytes, warp[transfer.registers[i]]);
      store_from(staging.values);
    }
    if (warp.doubts.any()) follow_stored_doubts(warp, transfer, targets);
  });
}

}  // namespace gpumem::trace

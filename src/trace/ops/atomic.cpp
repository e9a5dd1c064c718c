// Atomics, on scalars and on vectors.

#include "trace/ops/atomic.hpp"

#include <cmath>

#include "trace/ops/access.hpp"
#include "trace/ops/bulk.hpp"
#include "trace/ops/numbers.hpp"

namespace gpumem::trace {
namespace {

uint64_t add(Type type, uint64_t a, uint64_t b) {
  if (!is_float(type.element)) return a + b;
  const DType element = type.element;
  const auto sum = [&](int shift) {
    return element_value(element, a >> shift) + element_value(element, b >> shift);
  };
  if (size_of(element) > 2) return float_bits(element, sum(0));
  return narrow_float(sum(16), element, FE_TONEAREST) << 16 | narrow_float(sum(0), element, FE_TONEAREST);
}

template <bool kLeast>
uint64_t extreme_float(Type type, uint64_t a, uint64_t b) {
  const auto extreme = [&](int shift) {
    const double x = element_value(type.element, a >> shift), y = element_value(type.element, b >> shift);
    return float_bits(type.element, kLeast ? std::fmin(x, y) : std::fmax(x, y));
  };
  return size_of(type.element) > 2 ? extreme(0) : extreme(16) << 16 | extreme(0);
}

bool is_less(Type type, uint64_t a, uint64_t b) {
  const uint32_t width = type.bytes() * 8;
  return is_signed(type.element) ? sign_extend(a, width) < sign_extend(b, width) : a < b;
}

uint64_t value_of(const Register& values, int lane, Type type) {
  return values.get<uint64_t>(lane) & ~0ULL >> (64 - type.bytes() * 8);
}

// Only in global memory, where L2 does the adding.
uint64_t add_f32_flushing(Type type, uint64_t a, uint64_t b) {
  const auto flushed = [](uint64_t bits) { return (bits & 0x7F800000) == 0 ? bits & 0x80000000 : bits; };
  return flushed(add(type, flushed(a), flushed(b)));
}

// The request that ptxas makes of an atomic.
struct Request {
  model::Op in_shared = model::Op::atomic;

  // Where all lanes provably have one address, the warp combines its values, and one lane makes the request.
  bool is_reduced_first = false;

  Request(Decoder& d, Type type, size_t address) {
    const bool is_word = type.bytes() == 4 && !is_float(type.element);
    const ptx::Operand& value = d.operand(address + 1);
    if (d.has("cas") || (!is_word && !d.has("exch"))) {
      in_shared = model::Op::compare_and_swap;  // or a loop round one
      return;
    }
    const bool is_own_shared = d.has("shared") || d.has("shared::cta");
    if (is_own_shared && d.has("add") && !d.is_result_used() && value.kind == ptx::Operand::Kind::integer &&
        value.value == 1)
      in_shared = model::Op::store;  // ATOMS.POPC.INC serves all lanes of one address at once
    if (!d.has("exch") && !d.has("inc") && !d.has("dec") && (d.has("add") || !d.is_result_used()))
      is_reduced_first = (d.variation_of(address) & kVariesByLane) == 0;
  }

  void count(Warp& warp, const Targets& targets, uint64_t bytes) const {
    const auto is_first = [&](const std::byte* host) { return host == targets.host[0]; };
    const Mask lanes = is_reduced_first && std::ranges::all_of(targets.host, is_first)
                           ? bit(first_lane(warp.active))
                           : kAllLanes;
    Tally& tally = warp.block.tally;
    tally.count(warp, Tally::Kind::shared_atomic, targets, targets.shared & lanes, in_shared, {0, bytes});
    tally.count(warp, Tally::Kind::global_atomic, targets, targets.global & lanes, model::Op::atomic,
                {0, bytes});
    tally.count(warp, Tally::Kind::cluster_atomic, targets, targets.remote & lanes, model::Op::atomic,
                {0, bytes});
  }
};

std::pair<Manner, GlobalOp> manners_of(Decoder& d) {
  if (d.has("cas")) return {Manner::compare_and_swap, GlobalOp::compare_and_swap};
  if (d.has("exch") && !d.is_result_used()) return {Manner::monotone, GlobalOp::atomic_store};
  if (d.has("min") || d.has("max") || d.has("and") || d.has("or") || d.has("exch"))
    return {Manner::monotone, GlobalOp::monotone};
  if (d.is_result_used()) return {Manner::ticket, GlobalOp::ticket};
  return {Manner::atomic, GlobalOp::atomic};
}

struct Atomic {
  Type type;
  Access access;
  Reg result, operand, replacement;
  Combine in_shared, in_global;  // null for an exchange, conditional or not
  bool compares;
  Manner manner;
  GlobalOp op;

  // False if it leaves memory as it was.
  bool apply(Warp& warp, const Targets& target, int lane) const {
    uint64_t old = 0;
    std::memcpy(&old, target.host[lane], access.bytes);
    const uint64_t given = value_of(warp[operand], lane, type);
    const Combine combine = target.global == 0 ? in_shared : in_global;
    uint64_t now = combine != nullptr ? combine(type, old, given) : value_of(warp[replacement], lane, type);
    warp[result].set(lane, old);
    warp.doubts.set(warp, result, lane, {});
    bool is_in_doubt = false;
    for_each_owner(warp, target, [&](Block& owner, const Targets& part) {
      is_in_doubt = owner.shadow.read(warp, part, {0, access.bytes}, manner);
    });
    if (is_in_doubt) warp.doubts.check_load(warp, result, lane, target.host[lane], access.bytes);
    if (compares && old != given) {
      if (target.watched != 0)
        warp.block.global_shadow.read(warp, target, {0, access.bytes}, GlobalOp::strong_load);
      return false;
    }
    PerLane<std::byte*> values;
    values[lane] = reinterpret_cast<std::byte*>(&now);
    store(warp, target, bit(lane), access.bytes, values, manner, op);
    if (is_in_doubt && (compares || combine != nullptr)) {
      Block& owner = warp.block.cluster.owner_of(target.host[lane]);
      const Address offset = target.host[lane] - owner.memory.shared();
      owner.shared_doubts.set({offset, access.bytes}, warp.doubts.of(result)[lane]);
    }
    return compares || now != old;
  }
};

// One for each element of a vector.
std::vector<Atomic> take_atomics(Decoder& d, size_t address) {
  Atomic atomic{.type = d.take_type(), .compares = d.take("cas")};
  std::tie(atomic.manner, atomic.op) = manners_of(d);
  if (!atomic.compares && !d.take("exch")) {
    atomic.in_shared = take_combination(d, atomic.type);
    atomic.in_global =
        atomic.type.element == DType::f32 && d.has("add") ? add_f32_flushing : atomic.in_shared;
  }
  atomic.access = d.access(address, d.take_space(), atomic.type.bytes(), true);
  d.ignore({"v2", "v4", "v8"});
  const std::vector<Reg> operands = d.sources(address + 1, atomic.type);
  const std::vector<Reg> results = address > 0 ? d.results() : std::vector(operands.size(), d.temporary());
  if (results.size() != operands.size() || !std::has_single_bit(operands.size()) ||
      operands.size() * atomic.type.bytes() > model::kWidestLane)
    throw NotCovered{};
  std::vector<Atomic> atomics;
  for (size_t i = 0; i < operands.size(); ++i) {
    atomic.result = results[i];
    atomic.operand = operands[i];
    atomic.replacement = atomic.compares ? d.source(address + 2, atomic.type) : atomic.operand;
    atomics.push_back(atomic);
  }
  return atomics;
}

template <size_t kAddressOperand>
void decode_atomic(Decoder& d) {
  if (d.take("async")) return store_asynchronously(d, true);
  d.note_atomic();
  if (d.has("acquire")) d.note_fence();
  if (d.has("release") || d.has("acq_rel")) emit_fence(d);
  take_hints(d);
  d.ignore({"noftz"});
  const std::vector<Atomic> atomics = take_atomics(d, kAddressOperand);
  Access whole = atomics[0].access;
  whole.alignment = whole.bytes *= atomics.size();
  d.note_signal(whole.space);
  d.emit([atomics, whole, request = Request(d, atomics[0].type, kAddressOperand)](Warp& warp) {
    const Targets all = warp.block.memory.locate(warp, whole, warp.active);
    request.count(warp, all, whole.bytes);
    Targets one = all;
    bool succeeded = false;
    for (const int lane : LanesOf{warp.active}) {
      for (const auto mask : {&Targets::global, &Targets::shared, &Targets::remote, &Targets::watched})
        one.*mask = all.*mask & bit(lane);
      for (const Atomic& atomic : atomics) {
        succeeded |= atomic.apply(warp, one, lane);
        one.host[lane] += atomic.access.bytes;
      }
    }
    if (succeeded) return warp.stop_polling();
    warp.poll(reinterpret_cast<Address>(all.host[first_lane(warp.active)]),
              atomics[0].in_shared == nullptr ? kPatienceWithLocks : kPatienceWithLoads);
  });
}

}  // namespace

Combine float_combination(const Decoder& d) {
  return d.has("add")   ? add
         : d.has("min") ? extreme_float<true>
         : d.has("max") ? extreme_float<false>
                        : nullptr;
}

Combine take_combination(Decoder& d, Type type) {
  if (is_float(type.element) && !d.take_any({"add", "min", "max"}).empty()) return float_combination(d);
  if (is_float(type.element)) throw NotCovered{};
  return d.take_from<Combine>({
      {"add", add},
      {"and", [](Type, uint64_t a, uint64_t b) { return a & b; }},
      {"or", [](Type, uint64_t a, uint64_t b) { return a | b; }},
      {"xor", [](Type, uint64_t a, uint64_t b) { return a ^ b; }},
      {"min", [](Type of, uint64_t a, uint64_t b) { return is_less(of, a, b) ? a : b; }},
      {"max", [](Type of, uint64_t a, uint64_t b) { return is_less(of, a, b) ? b : a; }},
      {"inc", [](Type, uint64_t a, uint64_t b) { return a >= b ? 0 : a + 1; }},
      {"dec", [](Type, uint64_t a, uint64_t b) { return a == 0 || a > b ? b : a - 1; }},
  });
}

Opcodes atomic_opcodes() { return {{"atom", decode_atomic<1>}, {"red", decode_atomic<0>}}; }

}  // namespace gpumem::trace

// Atomics. They are checked like any access, but the card's load and store counters leave them out.

#include "trace/ops/atomic.hpp"

#include "trace/ops/access.hpp"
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

bool is_less(Type type, uint64_t a, uint64_t b) {
  const uint32_t width = type.bytes() * 8;
  return is_signed(type.element) ? sign_extend(a, width) < sign_extend(b, width) : a < b;
}

uint64_t value_of(const Register& values, int lane, Type type) {
  return values.get<uint64_t>(lane) & ~0ULL >> (64 - type.bytes() * 8);
}

template <bool kHasResult>
void atomic(Decoder& d) {
  if (!d.take_any({"acquire", "release", "acq_rel"}).empty()) d.note_fence();
  take_hints(d);
  d.ignore({"noftz"});
  const Type type = d.take_type();
  const bool compares = d.take("cas");
  const bool exchanges = d.take("exch");
  const Combine combine = compares || exchanges ? nullptr : take_combination(d, type);
  const size_t first = kHasResult ? 1 : 0;
  const Reg result = kHasResult ? d.result() : d.temporary();
  const Access access = d.access(first, d.take_space(), type.bytes(), true);
  const Reg operand = d.source(first + 1, type);
  const Reg replacement = compares ? d.source(first + 2, type) : operand;
  const Manner manner = compares ? Manner::compare_and_swap : Manner::atomic;

  d.emit([=](Warp& warp) {
    const Targets all = warp.block.memory.locate(warp, access, warp.active);
    Targets one = all;
    const Staging staging;
    bool succeeded = false;
    for (const int lane : LanesOf{warp.active}) {
      one.shared = all.shared & bit(lane);
      uint64_t old = 0;
      std::memcpy(&old, all.host[lane], access.bytes);
      const uint64_t given = value_of(warp[operand], lane, type);
      const uint64_t now =
          combine != nullptr ? combine(type, old, given) : value_of(warp[replacement], lane, type);
      warp[result].set(lane, old);
      if (one.shared != 0) warp.block.shadow.read(warp, one, {0, access.bytes}, manner);
      if (compares && old != given) continue;
      std::memcpy(staging.values[lane], &now, sizeof now);
      store(warp, one, bit(lane), access.bytes, staging.values, manner);
      succeeded |= compares || now != old;
    }
    if (succeeded) return warp.stop_polling();
    warp.poll(reinterpret_cast<Address>(all.host[first_lane(warp.active)]),
              combine == nullptr ? kPatienceWithLocks : kPatienceWithLoads);
  });
}

}  // namespace

Combine take_combination(Decoder& d, Type type) {
  if (is_float(type.element)) return d.take_from<Combine>({{"add", add}});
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

Opcodes atomic_opcodes() { return {{"atom", atomic<true>}, {"red", atomic<false>}}; }

}  // namespace gpumem::trace

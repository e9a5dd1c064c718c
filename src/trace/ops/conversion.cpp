// Moves, and conversions of numbers and of addresses.

#include <cmath>

#include "trace/ops/numbers.hpp"

namespace gpumem::trace {
namespace {

// "mov.b64 d, {low, high}"
void pack(Decoder& d, Type type) {
  const std::vector<Reg> pieces = d.sources(1);
  if (pieces.size() > type.bytes()) throw NotCovered{};
  const Reg piece_bits = d.constant(type.bytes() * 8 / pieces.size());
  const auto append = [](uint64_t upper, uint32_t piece, uint32_t bits) {
    return upper << bits | (piece & ((1ULL << bits) - 1));
  };
  Reg packed = pieces.back();
  for (size_t i = pieces.size() - 1; i-- > 0;) {
    packed = d.compute(lanewise<uint64_t, uint32_t, uint32_t>(append), {packed, pieces[i], piece_bits});
  }
  d.copy(d.result(), packed);
}

// "mov.b64 {low, high}, a"
void unpack(Decoder& d, Type type) {
  const std::vector<Reg> pieces = d.results();
  const Reg whole = d.source(1, type);
  const auto piece = [](uint64_t a, uint32_t shift) { return static_cast<uint32_t>(a >> shift); };
  for (size_t i = 0; i < pieces.size(); ++i) {
    d.compute(pieces[i], lanewise<uint64_t, uint32_t>(piece),
              {whole, d.constant(i * type.bytes() * 8 / pieces.size())});
  }
}

void move(Decoder& d) {
  const Type type = d.take_type();
  if (d.operand(0).kind == ptx::Operand::Kind::list) return unpack(d, type);
  if (d.operand(1).kind == ptx::Operand::Kind::list) return pack(d, type);
  d.copy(d.result(), d.source(1, type));
}

Address generic_start(Space space) {
  return space == Space::shared ? kGenericShared : space == Space::local ? kGenericLocal : 0;
}

void convert_address(Decoder& d) {
  if (!d.take("u64")) throw NotCovered{};
  const Address start = generic_start(d.take_space());
  d.compute(d.result(), lanewise<uint64_t, uint64_t>(std::plus{}),
            {d.source(1), d.constant(d.take("to") ? -start : start)});
}

void test_space(Decoder& d) {
  const auto lies_in = [](Address address, Address start) {
    const bool in_window = address >> 32 == kGenericShared >> 32 || address >> 32 == kGenericLocal >> 32;
    return start == 0 ? !in_window : address >> 32 == start >> 32;
  };
  const Space space = d.take_space();
  if (space == Space::constant || space == Space::param) throw NotCovered{};
  d.compute(d.result(), lanewise<Address, Address>(lies_in), {d.source(1), d.constant(generic_start(space))});
}

// The ends of an integer type's range, as 64-bit values.
uint64_t least_of(DType type) { return is_signed(type) ? ~0ULL << (size_of(type) * 8 - 1) : 0; }
uint64_t most_of(DType type) { return is_signed(type) ? ~least_of(type) : ~0ULL >> (64 - size_of(type) * 8); }

void integer_to_integer(Decoder& d, Type to, Type from) {
  const Reg result = d.result();
  Reg value = d.source(1);
  if (d.take("sat")) {
    const auto clamp = [](uint64_t a, int64_t least, uint64_t most, uint32_t has_sign) {
      if (has_sign == 0 || static_cast<int64_t>(a) >= 0) return std::min(a, most);
      return static_cast<uint64_t>(std::max(static_cast<int64_t>(a), least));
    };
    d.compute(result, lanewise<uint64_t, int64_t, uint64_t, uint32_t>(clamp),
              {extend(d, d.temporary(), value, from.element, true), d.constant(least_of(to.element)),
               d.constant(most_of(to.element)), d.constant(is_signed(from.element) ? 1 : 0)});
    return;
  }
  if (from.bytes() < to.bytes()) value = extend(d, result, value, from.element, to.bytes() == 8);
  d.copy(result,
         extend(d, result, value, to.element, d.is_wide(result)));  // the register may be wider than `to`
}

void integer_to_float(Decoder& d, Type to, Type from) {
  const LaneFunction convert = by_width_and_sign(from, [&]<class Integer>(Integer) {
    return by_precision(to, []<class Float>(Float) {
      return lanewise<Integer>([](Integer a) { return static_cast<Float>(a); });
    });
  });
  compute_float(d, d.result(), to, take_float_mode(d), convert, {integer_source(d, 1, from)});
}

LaneFunction take_rounding_to_integer(Decoder& d) {
  if (d.take("rni")) return lanewise<double>([](double a) { return std::nearbyint(a); });
  if (d.take("rzi")) return lanewise<double>([](double a) { return std::trunc(a); });
  if (d.take("rmi")) return lanewise<double>([](double a) { return std::floor(a); });
  if (d.take("rpi")) return lanewise<double>([](double a) { return std::ceil(a); });
  return {};
}

// Operand `i` as f64, and whole if the instruction rounds to an integer.
Reg exact_source(Decoder& d, size_t i, Type from, FloatMode mode) {
  Reg value = read_float(d, d.source(i, from), from, 0, mode);
  if (from.element == DType::f32) value = d.compute(lanewise<float>([](double a) { return a; }), {value});
  const LaneFunction round = take_rounding_to_integer(d);
  return round.run != nullptr ? d.compute(round, {value}) : value;
}

void float_to_integer(Decoder& d, Type to, Type from) {
  const auto saturate = [](double a, int64_t least, uint64_t most) -> uint64_t {
    if (std::isnan(a)) return most >> 32 != 0 ? 1ULL << 63 : 0;
    if (a >= static_cast<double>(most)) return most;
    if (a >= 0) return static_cast<uint64_t>(a);
    return a <= static_cast<double>(least) ? least : static_cast<int64_t>(a);
  };
  d.compute(d.result(), lanewise<double, int64_t, uint64_t>(saturate),
            {exact_source(d, 1, from, take_float_mode(d)), d.constant(least_of(to.element)),
             d.constant(most_of(to.element))});
}

// A pair is made of two operands, the upper half first.
void float_to_float(Decoder& d, Type to, Type from) {
  const FloatMode mode = take_float_mode(d);
  const LaneFunction convert = by_precision(to, []<class Float>(Float) {
    return lanewise<double>([](double a) { return static_cast<Float>(a); });
  });
  for_each_part(d, d.result(), to, [&](Reg result, uint32_t part) {
    compute_float(d, result, to, mode, convert, {exact_source(d, to.parts - part, from, mode)});
  });
}

void float_to_tf32(Decoder& d) {
  const auto round = [](uint32_t a, uint32_t half, uint32_t to_even) {
    const bool is_finite = (a & 0x7F800000) != 0x7F800000;
    return is_finite ? (a + half + (a >> 13 & to_even)) & ~0x1FFFU : a;
  };
  const auto half = d.take_from<uint32_t>({{"rna", 0x1000}, {"rn", 0xFFF}, {"rz", 0}});
  d.compute(d.result(), lanewise<uint32_t, uint32_t, uint32_t>(round),
            {d.source(1, d.take_type()), d.constant(half), d.constant(half % 2)});
}

void convert(Decoder& d) {
  if (d.take("tf32")) return float_to_tf32(d);
  const Type to = d.take_type();
  const Type from = d.take_type();
  if (is_float(from.element))
    return is_float(to.element) ? float_to_float(d, to, from) : float_to_integer(d, to, from);
  return is_float(to.element) ? integer_to_float(d, to, from) : integer_to_integer(d, to, from);
}

}  // namespace

Opcodes conversion_opcodes() {
  return {{"mov", move}, {"cvt", convert}, {"cvta", convert_address}, {"isspacep", test_space}};
}

}  // namespace gpumem::trace

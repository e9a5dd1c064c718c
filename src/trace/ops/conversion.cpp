// Conversions of numbers.

#include <cmath>

#include "trace/ops/numbers.hpp"

namespace gpumem::trace {
namespace {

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
  // The register may be wider than `to`.
  d.copy(result, extend(d, result, value, to.element, d.is_wide(result)));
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

// In a conversion, .ftz says nothing of halves.
FloatMode flushing_only_f32(FloatMode mode, Type type) {
  mode.flush = mode.flush && type.element == DType::f32;
  return mode;
}

// Operand `i` as f64, and whole if the instruction rounds to an integer.
Reg exact_source(Decoder& d, size_t i, Type from, FloatMode mode, uint32_t part = 0) {
  Reg value = read_float(d, d.source(i, from), from, part, flushing_only_f32(mode, from));
  if (from.element == DType::f32) value = d.compute(lanewise<float>([](double a) { return a; }), {value});
  const LaneFunction round = take_rounding_to_integer(d);
  return round != nullptr ? d.compute(round, {value}) : value;
}

void float_to_integer(Decoder& d, Type to, Type from) {
  const auto saturate = [](double a, int64_t least, uint64_t most, uint64_t if_nan) -> uint64_t {
    if (std::isnan(a)) return if_nan;
    if (a >= static_cast<double>(most)) return most;
    if (a >= 0) return static_cast<uint64_t>(a);
    return a <= static_cast<double>(least) ? least : static_cast<int64_t>(a);
  };
  const uint64_t nan = to.bytes() == 8 || from.bytes() == 8 ? 1ULL << (to.bytes() * 8 - 1) : 0;
  d.compute(d.result(), lanewise<double, int64_t, uint64_t, uint64_t>(saturate),
            {exact_source(d, 1, from, take_float_mode(d)), d.constant(least_of(to.element)),
             d.constant(most_of(to.element)), d.constant(nan)});
}

// A pair is made of two operands, the upper half first.
void float_to_float(Decoder& d, Type to, Type from) {
  const FloatMode mode = take_float_mode(d);
  const LaneFunction convert = by_precision(to, []<class Float>(Float) {
    return lanewise<double>([](double a) { return static_cast<Float>(a); });
  });
  for_each_part(d, d.result(), to, [&](Reg result, uint32_t part) {
    compute_float(d, result, to, flushing_only_f32(mode, to), convert,
                  {exact_source(d, to.parts - part, from, mode)});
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

uint32_t saturated_fp8(double a, DType type) {
  const double largest = type == DType::e4m3 ? 448 : 57344;
  return fp8_bits(type, static_cast<float>(std::isnan(a) ? a : std::clamp(a, -largest, largest)));
}

// Between a pair of fp8 and two f32 or a pair of f16. Only narrowing says .satfinite.
void convert_fp8(Decoder& d, DType fp8) {
  const Reg format = d.constant(static_cast<uint32_t>(fp8));
  const Type other = d.take_type();
  d.ignore({"rn"});
  if (d.take("satfinite")) {
    const auto part = [&](uint32_t i) {
      return exact_source(d, other.parts == 2 ? 1 : 2 - i, other, {}, i % other.parts);
    };
    const auto narrow = [](double low, double high, int type) {
      return saturated_fp8(high, static_cast<DType>(type)) << 8 |
             saturated_fp8(low, static_cast<DType>(type));
    };
    d.compute(d.result(), lanewise<double, double, int>(narrow), {part(0), part(1), format});
  } else {
    const auto widen = [](uint32_t pair, uint32_t part, int type) {
      return element_value(static_cast<DType>(type), pair >> (8 * part) & 0xFF);
    };
    for_each_part(d, d.result(), other, [&](Reg result, uint32_t part) {
      compute_float(d, result, other, {}, lanewise<uint32_t, uint32_t, int>(widen),
                    {d.source(1), d.constant(part), format});
    });
  }
}

void convert(Decoder& d) {
  if (d.take("tf32")) return float_to_tf32(d);
  if (d.take("e4m3x2")) return convert_fp8(d, DType::e4m3);
  if (d.take("e5m2x2")) return convert_fp8(d, DType::e5m2);
  const Type to = d.take_type();
  const Type from = d.take_type();
  if (is_float(from.element))
    return is_float(to.element) ? float_to_float(d, to, from) : float_to_integer(d, to, from);
  return is_float(to.element) ? integer_to_float(d, to, from) : integer_to_integer(d, to, from);
}

}  // namespace

Opcodes conversion_opcodes() { return {{"cvt", convert}}; }

}  // namespace gpumem::trace

#include "trace/ops/numbers.hpp"

#include <cmath>

namespace gpumem::trace {
namespace {

template <class Narrow>
LaneFunction extension(bool wide) {
  if (wide) return lanewise<Narrow>([](Narrow a) { return static_cast<int64_t>(a); });
  return lanewise<Narrow>([](Narrow a) { return static_cast<int32_t>(a); });
}

Reg part_of(Decoder& d, Reg value, uint32_t part) {
  return part == 0 ? value : d.compute(lanewise<uint32_t>([](uint32_t a) { return a >> 16; }), {value});
}

// Turns subnormals into zeros of their sign. No f64 instruction needs it.
Reg flush(Decoder& d, Reg result, Reg value, DType type) {
  const uint32_t exponent = type == DType::f32 ? 0x7F800000 : type == DType::f16 ? 0x7C00 : 0x7F80;
  const auto keep_normal = [](uint32_t a, uint32_t exponent_bits, uint32_t sign_bit) {
    return (a & exponent_bits) == 0 ? a & sign_bit : a;
  };
  return d.compute(result, lanewise<uint32_t, uint32_t, uint32_t>(keep_normal),
                   {value, d.constant(exponent), d.constant(1U << (size_of(type) * 8 - 1))});
}

// As PTX clamps: NaN becomes `if_nan`.
void clamp(Decoder& d, Reg value, Type type, double low, double high, double if_nan) {
  const auto constant = [&](double x) {
    return d.constant(float_bits(type.element == DType::f32 ? DType::f32 : DType::f64, x));
  };
  const LaneFunction function = by_precision(type, []<class T>(T) {
    return lanewise<T, T, T, T>([](T a, T least, T most, T nan) {
      return std::isnan(a) ? nan : a <= least ? least : std::min(a, most);
    });
  });
  d.compute(value, function, {value, constant(low), constant(high), constant(if_nan)});
}

void set_rounding(Decoder& d, int rounding) {
  d.emit([rounding](Warp&) { std::fesetround(rounding); });
}

}  // namespace

Reg extend(Decoder& d, Reg result, Reg value, DType type, bool wide) {
  if (size_of(type) >= (wide ? 8 : 4)) return value;
  switch (type) {
    case DType::u8: return d.compute(result, extension<uint8_t>(wide), {value});
    case DType::i8: return d.compute(result, extension<int8_t>(wide), {value});
    case DType::u16: return d.compute(result, extension<uint16_t>(wide), {value});
    case DType::i16: return d.compute(result, extension<int16_t>(wide), {value});
    case DType::u32: return d.compute(result, extension<uint32_t>(wide), {value});
    case DType::i32: return d.compute(result, extension<int32_t>(wide), {value});
    default: throw NotCovered{};
  }
}

Reg integer_source(Decoder& d, size_t i, Type type, uint32_t part) {
  return extend(d, d.temporary(), part_of(d, d.source(i, type), part), type.element, false);
}

FloatMode take_float_mode(Decoder& d) {
  FloatMode mode{.flush = d.take("ftz"),
                 .saturate = d.take("sat"),
                 .relu = d.take("relu"),
                 .finite = d.take("satfinite")};
  d.ignore({"rn"});
  if (d.take("rz")) mode.rounding = FE_TOWARDZERO;
  if (d.take("rm")) mode.rounding = FE_DOWNWARD;
  if (d.take("rp")) mode.rounding = FE_UPWARD;
  return mode;
}

Reg read_float(Decoder& d, Reg value, Type type, uint32_t part, FloatMode mode) {
  if (!is_float(type.element)) throw NotCovered{};
  value = part_of(d, value, part);
  if (mode.flush && type.element != DType::f64) value = flush(d, d.temporary(), value, type.element);
  if (type.element == DType::f16) {
    return d.compute(lanewise<uint32_t>([](uint32_t a) { return element_value(DType::f16, a); }), {value});
  }
  if (type.element == DType::bf16) {
    return d.compute(lanewise<uint32_t>([](uint32_t a) { return element_value(DType::bf16, a); }), {value});
  }
  return value;
}

uint32_t narrow_float(double value, DType type, int rounding) {
  if (std::isnan(value)) return 0x7FFF;

  // An inexact f32 is made odd, so that rounding it again gives what rounding once would.
  const auto single = static_cast<float>(value);
  auto odd = same_bits<uint32_t>(single);
  if (single != value) odd = (odd - static_cast<uint32_t>(std::abs(single) > std::abs(value))) | 1;
  const auto nearest = static_cast<uint32_t>(float_bits(type, same_bits<float>(odd)));
  if (rounding == FE_TONEAREST) return nearest;

  const double excess = std::abs(element_value(type, nearest)) - std::abs(value);
  const bool outwards = rounding == (value < 0 ? FE_DOWNWARD : FE_UPWARD);
  return outwards ? nearest + static_cast<uint32_t>(excess < 0) : nearest - static_cast<uint32_t>(excess > 0);
}

Reg compute_float(Decoder& d, Reg result, Type type, FloatMode mode, LaneFunction function,
                  std::initializer_list<Reg> sources) {
  const bool is_half = size_of(type.element) == 2;
  const Reg value = is_half ? d.temporary() : result;
  if (mode.rounding != FE_TONEAREST) set_rounding(d, mode.rounding);
  d.compute(value, function, sources);
  if (mode.rounding != FE_TONEAREST) set_rounding(d, FE_TONEAREST);

  if (mode.saturate) clamp(d, value, type, 0, 1, 0);
  if (mode.relu) clamp(d, value, type, 0, INFINITY, NAN);
  if (mode.finite) {
    if (!is_half) throw NotCovered{};
    const double largest = element_value(type.element, float_bits(type.element, INFINITY) - 1);
    clamp(d, value, type, -largest, largest, NAN);
  }
  if (is_half) {
    const auto narrow = [](double a, DType to, int rounding) { return narrow_float(a, to, rounding); };
    d.compute(result, lanewise<double, DType, int>(narrow),
              {value, d.constant(static_cast<uint32_t>(type.element)), d.constant(mode.rounding)});
  }
  return mode.flush && type.element != DType::f64 ? flush(d, result, result, type.element) : result;
}

void for_each_part(Decoder& d, Reg result, Type type,
                   const std::function<void(Reg, uint32_t)>& compute_part) {
  if (type.parts == 1) return compute_part(result, 0);
  const std::array parts{d.temporary(), d.temporary()};
  compute_part(parts[0], 0);
  compute_part(parts[1], 1);
  d.compute(result,
            lanewise<uint16_t, uint32_t>([](uint16_t low, uint32_t high) { return high << 16 | low; }),
            {parts[0], parts[1]});
}

}  // namespace gpumem::trace

// Arithmetic on f16, bf16, f32 and f64. Where the card approximates, the host's library stands in.

#include <cmath>

#include "trace/ops/numbers.hpp"

namespace gpumem::trace {
namespace {

void arithmetic(Decoder& d, size_t sources, Type type, LaneFunction function) {
  d.ignore({"approx", "full"});
  const FloatMode mode = take_float_mode(d);
  for_each_part(d, d.result(), type, [&](Reg result, uint32_t part) {
    const auto source = [&](size_t i) {
      return i <= sources ? read_float(d, d.source(i, type), type, part, mode) : d.constant(0);
    };
    compute_float(d, result, type, mode, function, {source(1), source(2), source(3)});
  });
}

template <size_t kSources, class Function>
void arithmetic(Decoder& d, Function function) {
  const Type type = d.take_type();
  arithmetic(d, kSources, type, by_precision(type, of_same_type<kSources>(function)));
}

void fused_multiply_add(Decoder& d) {
  arithmetic<3>(d, [](auto a, auto b, auto c) { return std::fma(a, b, c); });
}

// __fdividef multiplies by a reciprocal, which is zero past 2^126.
void divide(Decoder& d) {
  if (!d.has("approx")) return arithmetic<2>(d, std::divides{});
  arithmetic<2>(
      d, []<class T>(T a, T b) { return std::abs(b) > T{0x1p126} ? a * std::copysign(T{0}, b) : a / b; });
}

// -0 is less than +0, and a number beats NaN unless the instruction says .NaN.
template <bool kMaximum, bool kKeepsNan>
constexpr auto kExtreme = []<class T>(T a, T b) {
  if (std::isnan(a) || std::isnan(b)) return std::isnan(a) == kKeepsNan ? a : b;
  const bool a_is_less = a < b || (a == b && std::signbit(a));
  return a_is_less == kMaximum ? b : a;
};

template <bool kMaximum>
void extreme(Decoder& d) {
  constexpr auto kOfTwo = kExtreme<kMaximum, false>;
  if (d.take("NaN")) return arithmetic<2>(d, kExtreme<kMaximum, true>);
  if (d.operand_count() < 4) return arithmetic<2>(d, kOfTwo);
  arithmetic<3>(d, [](auto a, auto b, auto c) { return decltype(kOfTwo){}(decltype(kOfTwo){}(a, b), c); });
}

void test_property(Decoder& d) {
  constexpr auto kIs = [](int category) { return 1U << category; };
  constexpr uint32_t kFinite = kIs(FP_NORMAL) | kIs(FP_ZERO) | kIs(FP_SUBNORMAL);
  const auto wanted = d.take_from<uint32_t>({{"finite", kFinite},
                                             {"infinite", kIs(FP_INFINITE)},
                                             {"number", kFinite | kIs(FP_INFINITE)},
                                             {"notanumber", kIs(FP_NAN)},
                                             {"normal", kIs(FP_NORMAL) | kIs(FP_ZERO)},
                                             {"subnormal", kIs(FP_SUBNORMAL)}});
  const Type type = d.take_type();
  const auto make = []<class T>(T) {
    return lanewise<T, uint32_t>(
        [](T a, uint32_t categories) { return (categories >> std::fpclassify(a) & 1) != 0; });
  };
  d.compute(d.result(), by_precision(type, make), {d.source(1, type), d.constant(wanted)});
}

}  // namespace

Opcodes float_opcodes() {
  return {
      {"add", [](Decoder& d) { arithmetic<2>(d, std::plus{}); }},
      {"sub", [](Decoder& d) { arithmetic<2>(d, std::minus{}); }},
      {"mul", [](Decoder& d) { arithmetic<2>(d, std::multiplies{}); }},
      {"div", divide},
      {"neg", [](Decoder& d) { arithmetic<1>(d, std::negate{}); }},
      {"fma", fused_multiply_add},
      {"mad", fused_multiply_add},
      {"min", extreme<false>},
      {"max", extreme<true>},
      {"testp", test_property},
      {"copysign", [](Decoder& d) { arithmetic<2>(d, [](auto a, auto b) { return std::copysign(b, a); }); }},
      {"abs", [](Decoder& d) { arithmetic<1>(d, [](auto a) { return std::abs(a); }); }},
      {"rcp", [](Decoder& d) { arithmetic<1>(d, [](auto a) { return 1 / a; }); }},
      {"sqrt", [](Decoder& d) { arithmetic<1>(d, [](auto a) { return std::sqrt(a); }); }},
      {"rsqrt", [](Decoder& d) { arithmetic<1>(d, [](auto a) { return 1 / std::sqrt(a); }); }},
      {"ex2", [](Decoder& d) { arithmetic<1>(d, [](auto a) { return std::exp2(a); }); }},
      {"lg2", [](Decoder& d) { arithmetic<1>(d, [](auto a) { return std::log2(a); }); }},
      {"sin", [](Decoder& d) { arithmetic<1>(d, [](auto a) { return std::sin(a); }); }},
      {"cos", [](Decoder& d) { arithmetic<1>(d, [](auto a) { return std::cos(a); }); }},
      {"tanh", [](Decoder& d) { arithmetic<1>(d, [](auto a) { return std::tanh(a); }); }},
  };
}

}  // namespace gpumem::trace

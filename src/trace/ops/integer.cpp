// Integer arithmetic. Whatever can overflow is done unsigned.

#include "trace/ops/numbers.hpp"

namespace gpumem::trace {
namespace {

template <class T>
using Unsigned = std::make_unsigned_t<T>;

template <class T>
T wrapping_negative(T a) {
  return static_cast<T>(-static_cast<Unsigned<T>>(a));
}

template <class T>
T high_product(T a, T b) {
  using Wider = std::conditional_t<sizeof(T) == 4, uint64_t, __uint128_t>;
  return static_cast<T>(static_cast<Wider>(a) * static_cast<Wider>(b) >> (8 * sizeof(T)));
}

// The card divides by zero without a fault, and gives all ones.
constexpr auto kQuotient = []<class T>(T a, T b) -> T {
  if (std::is_signed_v<T> && b == T(-1)) return wrapping_negative(a);
  return b == 0 ? T(-1) : a / b;
};

constexpr auto kRemainder = []<class T>(T a, T b) -> T {
  if (std::is_signed_v<T> && b == T(-1)) return 0;
  return b == 0 ? T(-1) : a % b;
};

template <size_t kSources, class Function>
void with_sign(Decoder& d, Function function) {
  const Type type = d.take_type();
  const auto source = [&](size_t i) { return i <= kSources ? integer_source(d, i, type) : d.constant(0); };
  d.compute(d.result(), by_width_and_sign(type, of_same_type<kSources>(function)),
            {source(1), source(2), source(3)});
}

// a + b or a - b, with the carry flag read (addc, subc, madc) and written (.cc) as the instruction says.
void add_with_carry(Decoder& d, Type type, Reg a, Reg b, bool subtracts, bool reads_carry) {
  const LaneFunction combine = subtracts ? by_width(type, of_same_type<2>(std::minus{}))
                                         : by_width(type, of_same_type<2>(std::plus{}));
  const bool writes_carry = d.take("cc");
  if (!reads_carry && !writes_carry) {
    d.compute(d.result(), combine, {a, b});
    return;
  }
  const Reg carry = reads_carry ? d.carry() : d.constant(0);
  const Reg sum = d.compute(combine, {d.compute(combine, {a, b}), carry});
  const auto wrapped = []<class T>(T larger, T smaller, T carried) -> uint64_t {
    return larger < smaller || (larger == smaller && carried != 0);
  };
  if (writes_carry) {
    d.compute(d.carry(), by_width(type, of_same_type<3>(wrapped)),
              {subtracts ? a : sum, subtracts ? b : a, carry});
  }
  d.copy(d.result(), sum);
}

template <bool kSubtracts, bool kReadsCarry>
void add(Decoder& d) {
  const Type type = d.take_type();
  if (type.element == DType::i32 && d.take("sat")) {
    const auto saturated = [](int64_t a, int64_t b) {
      return static_cast<int32_t>(std::clamp<int64_t>(kSubtracts ? a - b : a + b, INT32_MIN, INT32_MAX));
    };
    d.compute(d.result(), lanewise<int32_t, int32_t>(saturated), {d.source(1), d.source(2)});
  } else {
    add_with_carry(d, type, d.source(1), d.source(2), kSubtracts, kReadsCarry);
  }
}

// Leaves the product of operands 1 and 2 in `result`, and gives its type.
Type multiply(Decoder& d, Reg result) {
  const Type type = d.take_type();
  const std::string_view half = d.take_any({"lo", "hi", "wide"});
  const Reg a = integer_source(d, 1, type);
  const Reg b = integer_source(d, 2, type);
  if (half == "wide" && type.bytes() == 4) {
    d.compute(result,
              is_signed(type.element) ? lanewise<int32_t, int32_t>(std::multiplies<int64_t>{})
                                      : lanewise<uint32_t, uint32_t>(std::multiplies<uint64_t>{}),
              {a, b});
    return {DType::u64};
  }
  if (half == "hi" && type.bytes() == 2) {
    d.compute(result, lanewise<uint32_t, uint32_t>([](uint32_t x, uint32_t y) { return x * y >> 16; }),
              {a, b});
  } else if (half == "hi") {
    d.compute(result,
              by_width_and_sign(type, of_same_type<2>([](auto x, auto y) { return high_product(x, y); })),
              {a, b});
  } else {
    d.compute(result, by_width(type, of_same_type<2>(std::multiplies{})), {a, b});
  }
  return type;
}

Type multiply_24_bits(Decoder& d, Reg result) {
  const Type type = d.take_type();
  const auto product = []<class T>(T a, T b, T shift) {
    const auto low_bits = [](T x) -> int64_t { return static_cast<T>(static_cast<uint32_t>(x) << 8) >> 8; };
    return static_cast<uint32_t>(low_bits(a) * low_bits(b) >> shift);
  };
  d.compute(
      result,
      is_signed(type.element) ? of_same_type<3>(product)(int32_t{}) : of_same_type<3>(product)(uint32_t{}),
      {d.source(1), d.source(2), d.constant(d.take_from<int>({{"lo", 0}, {"hi", 16}}))});
  return type;
}

template <auto kMultiply, bool kReadsCarry = false>
void multiply_add(Decoder& d) {
  const Reg product = d.temporary();
  const Type type = kMultiply(d, product);
  add_with_carry(d, type, product, d.source(3), false, kReadsCarry);
}

void dot_product_of_bytes(Decoder& d) {
  const auto dot = [](uint32_t a, uint32_t b, uint32_t sum, uint32_t signs) {
    const auto byte = [](uint32_t word, int shift, bool has_sign) -> int32_t {
      return has_sign ? static_cast<int8_t>(word >> shift) : static_cast<uint8_t>(word >> shift);
    };
    for (int shift = 0; shift < 32; shift += 8)
      sum += byte(a, shift, (signs & 1) != 0) * byte(b, shift, (signs & 2) != 0);
    return sum;
  };
  const uint32_t first = is_signed(d.take_type().element) ? 1 : 0;
  const uint32_t second = is_signed(d.take_type().element) ? 2 : 0;
  d.compute(d.result(), lanewise<uint32_t, uint32_t, uint32_t, uint32_t>(dot),
            {d.source(1), d.source(2), d.source(3), d.constant(first | second)});
}

constexpr auto kDistancePlus = []<class T>(T a, T b, T c) {
  return static_cast<Unsigned<T>>(std::max(a, b)) - std::min(a, b) + c;
};

}  // namespace

Opcodes integer_opcodes() {
  return {
      {"add", add<false, false>},
      {"addc", add<false, true>},
      {"sub", add<true, false>},
      {"subc", add<true, true>},
      {"mul", [](Decoder& d) { multiply(d, d.result()); }},
      {"mul24", [](Decoder& d) { multiply_24_bits(d, d.result()); }},
      {"mad", multiply_add<multiply>},
      {"madc", multiply_add<multiply, true>},
      {"mad24", multiply_add<multiply_24_bits>},
      {"dp4a", dot_product_of_bytes},
      {"div", [](Decoder& d) { with_sign<2>(d, kQuotient); }},
      {"rem", [](Decoder& d) { with_sign<2>(d, kRemainder); }},
      {"sad", [](Decoder& d) { with_sign<3>(d, kDistancePlus); }},
      {"min", [](Decoder& d) { with_sign<2>(d, [](auto a, auto b) { return std::min(a, b); }); }},
      {"max", [](Decoder& d) { with_sign<2>(d, [](auto a, auto b) { return std::max(a, b); }); }},
      {"neg", [](Decoder& d) { with_sign<1>(d, [](auto a) { return wrapping_negative(a); }); }},
      {"abs", [](Decoder& d) { with_sign<1>(d, [](auto a) { return a > 0 ? a : wrapping_negative(a); }); }},
  };
}

}  // namespace gpumem::trace

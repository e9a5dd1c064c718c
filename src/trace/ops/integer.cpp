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
void with_sign(Decoder& d, Type type, Function function) {
  const bool relu = is_signed(type.element) && type.bytes() == 4 && d.take("relu");
  for_each_part(d, d.result(), type, [&](Reg result, uint32_t part) {
    const auto source = [&](size_t i) {
      return i <= kSources ? integer_source(d, i, type, part) : d.constant(0);
    };
    d.compute(result, by_width_and_sign(type, of_same_type<kSources>(function)),
              {source(1), source(2), source(3)});
    if (relu) d.compute(result, lanewise<int32_t>([](int32_t a) { return std::max(a, 0); }), {result});
  });
}

template <size_t kSources, class Function>
void with_sign(Decoder& d, Function function) {
  with_sign<kSources>(d, d.take_type(), function);
}

// a + b or a - b, with the carry flag read (addc, subc, madc) and written (.cc) as the instruction says.
// The card subtracts by adding ~b + 1, so its flag is set where nothing was borrowed. nvcc relies on that.
void add_with_carry(Decoder& d, Type type, Reg a, Reg b, bool subtracts, bool reads_carry) {
  const LaneFunction plus = type.bytes() == 8 ? wide_sum() : lanewise<uint32_t, uint32_t>(std::plus{});
  const bool writes_carry = d.take("cc");
  if (!reads_carry && !writes_carry) {
    d.compute(d.result(), subtracts ? by_width(type, of_same_type<2>(std::minus{})) : plus, {a, b});
    return;
  }
  if (subtracts) b = d.compute(by_width(type, of_same_type<1>(std::bit_not{})), {b});
  const Reg carry = reads_carry ? d.carry() : d.constant(subtracts ? 1 : 0);
  const Reg sum = d.compute(plus, {d.compute(plus, {a, b}), carry});
  const auto wrapped = []<class T>(T total, T first, T carried) -> uint64_t {
    return total < first || (total == first && carried != 0);
  };
  if (writes_carry) d.compute(d.carry(), by_width(type, of_same_type<3>(wrapped)), {sum, a, carry});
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
  } else if (type.parts == 2 && !kSubtracts && !kReadsCarry) {
    with_sign<2>(d, type, []<class T>(T a, T b) { return static_cast<Unsigned<T>>(a) + b; });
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

// Most indices are made this way, so it is worth a step of its own.
void multiply_add_words(Decoder& d) {
  if (!d.has("lo") || d.has("cc") || !(d.has("s32") || d.has("u32"))) return multiply_add<multiply>(d);
  d.take("lo"), d.take_type();
  d.compute(d.result(), lanewise<uint32_t, uint32_t, uint32_t>([](uint32_t a, uint32_t b, uint32_t c) {
              return a * b + c;
            }),
            {d.source(1), d.source(2), d.source(3)});
}

template <int kBits>
int32_t field_of(uint32_t word, int index, uint32_t has_sign) {
  const uint32_t at_top = word << (32 - kBits * (index + 1));
  return has_sign != 0 ? static_cast<int32_t>(at_top) >> (32 - kBits)
                       : static_cast<int32_t>(at_top >> (32 - kBits));
}

// The next two types' signedness, in bits 0 and 1.
Reg take_signs(Decoder& d) {
  const uint32_t first = is_signed(d.take_type().element) ? 1 : 0;
  return d.constant(first | (is_signed(d.take_type().element) ? 2 : 0));
}

// Of a's fields of `kBits` with as many of b's bytes.
template <int kBits>
void dot_product(Decoder& d) {
  const auto dot = [](uint32_t a, uint32_t b, uint32_t sum, uint32_t signs) {
    for (int i = 0; i < 32 / kBits; ++i)
      sum += field_of<kBits>(a, i, signs & 1) * field_of<8>(b, i, signs & 2);
    return sum;
  };
  const uint32_t half = kBits == 16 ? d.take_from<uint32_t>({{"lo", 0}, {"hi", 1}}) : 0;
  d.compute(d.result(), lanewise<uint32_t, uint32_t, uint32_t, uint32_t>(dot),
            {d.source(1), half == 0 ? d.source(2) : integer_source(d, 2, {DType::u16, 2}, 1), d.source(3),
             take_signs(d)});
}

// The four distances side by side, or with .add their sum and the last operand.
template <bool kAdds>
void distances_of_bytes(Decoder& d) {
  const auto distances = [](uint32_t a, uint32_t b, uint32_t c, uint32_t signs) {
    uint32_t result = kAdds ? c : 0;
    for (int i = 0; i < 4; ++i) {
      const uint32_t distance = std::abs(field_of<8>(a, i, signs & 1) - field_of<8>(b, i, signs & 2));
      result += kAdds ? distance : (distance & 0xFF) << (8 * i);
    }
    return result;
  };
  d.take_type();
  d.compute(d.result(), lanewise<uint32_t, uint32_t, uint32_t, uint32_t>(distances),
            {d.source(1), d.source(2), d.source(3), take_signs(d)});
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
      {"mad", multiply_add_words},
      {"madc", multiply_add<multiply, true>},
      {"mad24", multiply_add<multiply_24_bits>},
      {"dp2a", dot_product<16>},
      {"dp4a", dot_product<8>},
      {"vabsdiff4",
       [](Decoder& d) { d.take("add") ? distances_of_bytes<true>(d) : distances_of_bytes<false>(d); }},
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

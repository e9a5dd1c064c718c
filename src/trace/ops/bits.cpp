// Logic, shifts and bit fields.

#include "trace/ops/numbers.hpp"

namespace gpumem::trace {
namespace {

template <class T>
constexpr uint32_t kBits = 8 * sizeof(T);

constexpr auto kShiftLeft = []<class T>(T a, uint32_t by) -> T { return by < kBits<T> ? a << by : 0; };

constexpr auto kShiftRight = []<class T>(T a, uint32_t by) -> T {
  return by < kBits<T> || std::is_signed_v<T> ? a >> std::min(by, kBits<T> - 1) : 0;
};

template <class T>
T low_ones(uint32_t count) {
  return static_cast<T>(kShiftLeft(std::make_unsigned_t<T>{1}, count) - 1);
}

constexpr auto kExtractField = []<class T>(T a, uint8_t start, uint8_t length) -> T {
  const T field = kShiftRight(a, start) & low_ones<T>(length);
  const bool negative = std::is_signed_v<T> && length > 0 && (kShiftRight(a, start + length - 1) & 1) != 0;
  return negative ? field | ~low_ones<T>(length) : field;
};

constexpr auto kInsertField = []<class T>(T field, T into, uint8_t start, uint8_t length) -> T {
  const T mask = kShiftLeft(low_ones<T>(length), start);
  return (into & ~mask) | (kShiftLeft(field, start) & mask);
};

constexpr auto kReverse = []<class T>(T a) {
  T reversed = 0;
  for (uint32_t i = 0; i < kBits<T>; ++i) reversed = reversed << 1 | (a >> i & 1);
  return reversed;
};

template <size_t kSources, class Function>
void bitwise(Decoder& d, Function function) {
  const Type type = d.take_type();
  d.compute(d.result(), by_width(type, of_same_type<kSources>(function)),
            {d.source(1, type), kSources > 1 ? d.source(2, type) : d.constant(0)});
}

void shift_left(Decoder& d) {
  const auto make = []<class T>(T) { return lanewise<T, uint32_t>(kShiftLeft); };
  d.compute(d.result(), by_width(d.take_type(), make), {d.source(1), d.source(2)});
}

void shift_right(Decoder& d) {
  const Type type = d.take_type();
  const auto make = []<class T>(T) { return lanewise<T, uint32_t>(kShiftRight); };
  d.compute(d.result(), by_width_and_sign(type, make), {integer_source(d, 1, type), d.source(2)});
}

void funnel_shift(Decoder& d) {
  d.ignore({"b32"});
  const auto shift = [](uint32_t low, uint32_t high, uint32_t by, uint32_t form) {
    by = (form & 2) != 0 ? std::min(by, 32U) : by % 32;
    return static_cast<uint32_t>((uint64_t{high} << 32 | low) >> ((form & 1) != 0 ? 32 - by : by));
  };
  const int direction = d.take_from<int>({{"r", 0}, {"l", 1}});
  const int clamps = d.take_from<int>({{"wrap", 0}, {"clamp", 2}});
  d.compute(d.result(), lanewise<uint32_t, uint32_t, uint32_t, uint32_t>(shift),
            {d.source(1), d.source(2), d.source(3), d.constant(direction | clamps)});
}

void extract_field(Decoder& d) {
  const auto make = []<class T>(T) { return lanewise<T, uint8_t, uint8_t>(kExtractField); };
  d.compute(d.result(), by_width_and_sign(d.take_type(), make), {d.source(1), d.source(2), d.source(3)});
}

void insert_field(Decoder& d) {
  const auto make = []<class T>(T) { return lanewise<T, T, uint8_t, uint8_t>(kInsertField); };
  d.compute(d.result(), by_width(d.take_type(), make), {d.source(1), d.source(2), d.source(3), d.source(4)});
}

void make_mask(Decoder& d) {
  d.ignore({"b32"});
  const auto mask = [](uint32_t start, uint32_t length, uint32_t kept) {
    return kShiftLeft(low_ones<uint32_t>(length & kept), start & kept);
  };
  d.compute(d.result(), lanewise<uint32_t, uint32_t, uint32_t>(mask),
            {d.source(1), d.source(2), d.constant(d.take_from<uint32_t>({{"wrap", 31}, {"clamp", ~0U}}))});
}

void find_highest_bit(Decoder& d) {
  const auto find = []<class T>(T a, T as_shift) -> uint32_t {
    const auto bits = static_cast<std::make_unsigned_t<T>>(std::cmp_less(a, 0) ? ~a : a);
    if (bits == 0) return ~0U;
    return as_shift != 0 ? std::countl_zero(bits) : std::bit_width(bits) - 1;
  };
  d.compute(d.result(), by_width_and_sign(d.take_type(), of_same_type<2>(find)),
            {d.source(1), d.constant(d.take("shiftamt") ? 1 : 0)});
}

void find_nth_set_bit(Decoder& d) {
  d.ignore({"b32"});
  const auto find = [](uint32_t mask, uint32_t at, int32_t nth) {
    if (nth == 0) return at < 32 && (mask >> at & 1) != 0 ? at : ~0U;
    for (const int step = nth > 0 ? 1 : -1; at < 32; at += step) {
      if ((mask >> at & 1) != 0) nth -= step;
      if (nth == 0) return at;
    }
    return ~0U;
  };
  d.compute(d.result(), lanewise<uint32_t, uint32_t, int32_t>(find), {d.source(1), d.source(2), d.source(3)});
}

void permute_bytes(Decoder& d) {
  d.ignore({"b32"});
  const auto permute = [](uint32_t low, uint32_t high, uint32_t selectors) {
    uint32_t result = 0;
    for (int i = 0; i < 4; ++i) {
      const uint32_t selector = selectors >> (4 * i);
      const uint32_t byte = ((selector & 4) != 0 ? high : low) >> (selector % 4 * 8) & 0xFF;
      result |= ((selector & 8) != 0 ? (byte >> 7) * 0xFF : byte) << (8 * i);
    }
    return result;
  };
  d.compute(d.result(), lanewise<uint32_t, uint32_t, uint32_t>(permute),
            {d.source(1), d.source(2), d.source(3)});
}

void look_up_logic(Decoder& d) {
  d.ignore({"b32"});
  const auto look_up = [](uint32_t a, uint32_t b, uint32_t c, uint32_t table) {
    uint32_t result = 0;
    for (uint32_t row = 0; row < 8; ++row) {
      const auto matches = [&](uint32_t x, int column) { return (row >> column & 1) != 0 ? x : ~x; };
      result |= -(table >> row & 1) & matches(a, 2) & matches(b, 1) & matches(c, 0);
    }
    return result;
  };
  d.compute(d.result(), lanewise<uint32_t, uint32_t, uint32_t, uint32_t>(look_up),
            {d.source(1), d.source(2), d.source(3), d.source(4)});
}

}  // namespace

Opcodes bit_opcodes() {
  return {
      {"and", [](Decoder& d) { bitwise<2>(d, std::bit_and{}); }},
      {"or", [](Decoder& d) { bitwise<2>(d, std::bit_or{}); }},
      {"xor", [](Decoder& d) { bitwise<2>(d, std::bit_xor{}); }},
      {"not", [](Decoder& d) { bitwise<1>(d, std::bit_not{}); }},
      {"popc", [](Decoder& d) { bitwise<1>(d, [](auto a) { return std::popcount(a); }); }},
      {"clz", [](Decoder& d) { bitwise<1>(d, [](auto a) { return std::countl_zero(a); }); }},
      {"brev", [](Decoder& d) { bitwise<1>(d, kReverse); }},
      {"shl", shift_left},
      {"shr", shift_right},
      {"shf", funnel_shift},
      {"bfe", extract_field},
      {"bfi", insert_field},
      {"bmsk", make_mask},
      {"bfind", find_highest_bit},
      {"fns", find_nth_set_bit},
      {"prmt", permute_bytes},
      {"lop3", look_up_logic},
  };
}

}  // namespace gpumem::trace

#pragma once

// What a buffer holds and how two are compared, one 8-byte word or one element at a time.
// The GPU runs these functions in kernels/verify.cu and the CPU in host_memory.cpp.

#include <cmath>
#include <cstdint>
#include <cstring>

#ifdef __CUDACC__
#define GPUMEM_ANYWHERE __host__ __device__ inline
#else
#define GPUMEM_ANYWHERE inline
#endif

namespace gpumem {

enum class DType : uint32_t { u8, i8, u16, i16, u32, i32, u64, i64, f16, bf16, f32, f64, e4m3, e5m2 };

GPUMEM_ANYWHERE constexpr bool is_float(DType type) { return type >= DType::f16; }

GPUMEM_ANYWHERE constexpr bool is_fp8(DType type) { return type >= DType::e4m3; }

GPUMEM_ANYWHERE constexpr bool is_signed(DType type) {
  return is_float(type) || static_cast<uint32_t>(type) % 2 == 1;
}

GPUMEM_ANYWHERE constexpr uint32_t size_of(DType type) {
  if (!is_float(type)) return 1U << (static_cast<uint32_t>(type) / 2);
  return type == DType::f64 ? 8 : type == DType::f32 ? 4 : is_fp8(type) ? 1 : 2;
}

using Address = uint64_t;

constexpr uint32_t kLineBytes = 128;  // of L1 and L2

struct Region {
  Address address = 0;
  uint64_t bytes = 0;

  GPUMEM_ANYWHERE Address end() const { return address + bytes; }

  // The aligned words that the region touches, and which bits of each belong to it.
  GPUMEM_ANYWHERE uint64_t words() const { return (address % 8 + bytes + 7) / 8; }
  GPUMEM_ANYWHERE uint64_t* word(uint64_t i) const {
    return reinterpret_cast<uint64_t*>(address / 8 * 8) + i;
  }
  GPUMEM_ANYWHERE uint64_t mask(uint64_t i) const {
    uint64_t bits = i == 0 ? ~0ULL << (address % 8 * 8) : ~0ULL;
    if (i == words() - 1 && end() % 8 != 0) bits &= ~(~0ULL << (end() % 8 * 8));
    return bits;
  }
};

// Contents that can be computed again from the position alone, so checking them needs no copy.
struct Pattern {
  enum class Kind : uint32_t {
    random,    // any bits for integers, [-1, 1) for floats
    integers,  // random whole numbers in [low, low + span)
    reals,     // random floats from `least` to `most`
    byte,      // `low` in every byte
    constant,  // the bits of `low` in every element
    ring,      // of `span` cache lines: each u32 holds the number of the line `low` further on
  };
  Kind kind = Kind::random;
  DType type = DType::u8;
  uint64_t seed = 0;
  int64_t low = 0;
  uint64_t span = 0;
  double least = 0, most = 0;
  bool operator==(const Pattern&) const = default;
};

template <class To, class From>
GPUMEM_ANYWHERE To same_bits(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

// SplitMix64's output for position `index` of stream `seed`.
GPUMEM_ANYWHERE uint64_t hash(uint64_t seed, uint64_t index) {
  uint64_t x = seed + (index + 1) * 0x9E3779B97F4A7C15ULL;
  x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9ULL;
  x = (x ^ (x >> 27)) * 0x94D049BB133111EBULL;
  return x ^ (x >> 31);
}

// Rounds to nearest even; too large becomes infinity.
GPUMEM_ANYWHERE uint64_t half_bits(float value) {
  const auto bits = same_bits<uint32_t>(value);
  const uint32_t sign = bits >> 16 & 0x8000;
  const uint32_t magnitude = bits & 0x7FFFFFFF;
  if (magnitude > 0x7F800000) return sign | 0x7E00;
  if (magnitude >= 0x47800000) return sign | 0x7C00;
  // Adding 0.5 leaves a subnormal's digits, rounded, at the bottom of the mantissa.
  if (magnitude < 0x38800000) return sign | (same_bits<uint32_t>(same_bits<float>(magnitude) + 0.5F) & 0x7FF);
  return sign | (magnitude - 0x38000000 + 0xFFF + (magnitude >> 13 & 1)) >> 13;
}

GPUMEM_ANYWHERE float half_value(uint64_t bits) {
  const auto sign = static_cast<uint32_t>(bits & 0x8000) << 16;
  const auto shifted = static_cast<uint32_t>(bits & 0x7FFF) << 13;
  if ((bits & 0x7C00) == 0x7C00) return same_bits<float>(sign | 0x7F800000 | shifted);
  return same_bits<float>(sign | shifted) * 0x1p112F;
}

// Rounds to nearest even. Too large becomes infinity, or NaN in e4m3, which has no infinities.
GPUMEM_ANYWHERE uint64_t fp8_bits(DType type, float value) {
  const bool is_e4m3 = type == DType::e4m3;
  const uint32_t dropped = is_e4m3 ? 20 : 21;           // of a float's 23 bits of mantissa
  const uint32_t rebias = (is_e4m3 ? 120 : 112) << 23;  // the difference between the two exponent biases
  const uint32_t overflow = is_e4m3 ? 0x7F : 0x7C;
  const uint32_t sign = same_bits<uint32_t>(value) >> 24 & 0x80;
  const uint32_t magnitude = same_bits<uint32_t>(value) & 0x7FFFFFFF;
  if (magnitude > 0x7F800000) return 0x7F;
  if (magnitude < rebias + (1 << 23))
    return sign | (same_bits<uint32_t>(same_bits<float>(magnitude) + (is_e4m3 ? 0x1p14F : 0x1p7F)) & 0xF);
  const uint32_t rounded =
      (magnitude - rebias + (1 << (dropped - 1)) - 1 + (magnitude >> dropped & 1)) >> dropped;
  return sign | (rounded < overflow ? rounded : overflow);
}

GPUMEM_ANYWHERE float e4m3_value(uint64_t bits) {
  return half_value((bits & 0x80) << 8 | ((bits & 0x7F) == 0x7F ? 0x7E00 : (bits & 0x7F) << 7)) * 256;
}

// The bits of the element of a float `type` that is nearest to `value`.
GPUMEM_ANYWHERE uint64_t float_bits(DType type, double value) {
  if (type == DType::f64) return same_bits<uint64_t>(value);
  const auto single = static_cast<float>(value);
  if (type == DType::f16) return half_bits(single);
  if (is_fp8(type)) return fp8_bits(type, single);
  const auto bits = same_bits<uint32_t>(single);
  return type == DType::f32 ? bits : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
}

GPUMEM_ANYWHERE int64_t sign_extend(uint64_t bits, uint32_t width) {
  return static_cast<int64_t>(bits << (64 - width)) >> (64 - width);
}

// The number in the low size_of(type) bytes of `bits`.
GPUMEM_ANYWHERE double element_value(DType type, uint64_t bits) {
  switch (type) {
    case DType::f16: return half_value(bits);
    case DType::bf16: return same_bits<float>(static_cast<uint32_t>(bits) << 16);
    case DType::f32: return same_bits<float>(static_cast<uint32_t>(bits));
    case DType::f64: return same_bits<double>(bits);
    case DType::e4m3: return e4m3_value(bits);
    case DType::e5m2: return half_value(bits << 8);
    default: break;
  }
  const uint32_t width = size_of(type) * 8;
  return is_signed(type) ? static_cast<double>(sign_extend(bits, width))
                         : static_cast<double>(bits << (64 - width) >> (64 - width));
}

GPUMEM_ANYWHERE uint64_t element_bits(DType type, Region array, uint64_t index) {
  const uint64_t byte = index * size_of(type);
  return *array.word(byte / 8) >> (byte % 8 * 8) & ~0ULL >> (64 - size_of(type) * 8);
}

GPUMEM_ANYWHERE double element_at(DType type, Region array, uint64_t index) {
  return element_value(type, element_bits(type, array, index));
}

// A multiple of the type's finest step in [-1, 1), so that no rounding can reach 1.
GPUMEM_ANYWHERE uint64_t random_float(DType type, uint64_t noise) {
  switch (type) {
    case DType::f16: return half_bits(static_cast<float>(sign_extend(noise, 12)) * 0x1p-11F);
    case DType::bf16: return same_bits<uint32_t>(static_cast<float>(sign_extend(noise, 9)) * 0x1p-8F) >> 16;
    case DType::f32:
      return same_bits<uint32_t>(static_cast<float>(static_cast<int32_t>(sign_extend(noise, 25))) * 0x1p-24F);
    case DType::e4m3: return fp8_bits(type, static_cast<float>(sign_extend(noise, 5)) * 0x1p-4F);
    case DType::e5m2: return fp8_bits(type, static_cast<float>(sign_extend(noise, 4)) * 0x1p-3F);
    default: return same_bits<uint64_t>(static_cast<double>(sign_extend(noise, 54)) * 0x1p-53);
  }
}

// Of the patterns that have a range or a value of their own.
GPUMEM_ANYWHERE uint64_t pattern_element(const Pattern& pattern, uint64_t index) {
  if (pattern.kind == Pattern::Kind::constant) return static_cast<uint64_t>(pattern.low);
  const uint64_t noise = hash(pattern.seed, index);
  if (pattern.kind == Pattern::Kind::reals) {
    // The fma is explicit, so that the GPU and the CPU round alike.
    const double share = static_cast<double>(noise >> 11) * 0x1p-53;
    return float_bits(pattern.type, fma(share, pattern.most - pattern.least, pattern.least));
  }
  const uint64_t value = static_cast<uint64_t>(pattern.low) + noise % pattern.span;
  return is_float(pattern.type) ? float_bits(pattern.type, static_cast<double>(static_cast<int64_t>(value)))
                                : value;
}

GPUMEM_ANYWHERE uint64_t pattern_word(const Pattern& pattern, uint64_t i) {
  if (pattern.kind == Pattern::Kind::byte) return 0x0101010101010101ULL * static_cast<uint8_t>(pattern.low);
  if (pattern.kind == Pattern::Kind::ring)
    return 0x100000001ULL * ((i / (kLineBytes / 8) + pattern.low) % pattern.span);
  const uint64_t noise = hash(pattern.seed, i);
  if (pattern.kind == Pattern::Kind::random && !is_float(pattern.type)) return noise;

  const uint32_t width = size_of(pattern.type) * 8;
  uint64_t word = 0;
  for (uint32_t shift = 0; shift < 64; shift += width) {
    const uint64_t element = pattern.kind == Pattern::Kind::random
                                 ? random_float(pattern.type, noise >> shift)
                                 : pattern_element(pattern, i * 64 + shift);
    word |= element << (64 - width) >> (64 - width - shift);
  }
  return word;
}

GPUMEM_ANYWHERE void fill_word(Region region, const Pattern& pattern, uint64_t i) {
  const uint64_t mask = region.mask(i);
  const uint64_t kept = mask == ~0ULL ? 0 : *region.word(i) & ~mask;
  *region.word(i) = kept | (pattern_word(pattern, i) & mask);
}

constexpr uint64_t kNowhere = ~0ULL;

// The offset in `region` of the first byte of word `i` that differs from `expected`, or kNowhere.
GPUMEM_ANYWHERE uint64_t differing_byte(Region region, uint64_t i, uint64_t expected) {
  uint64_t difference = (*region.word(i) ^ expected) & region.mask(i);
  if (difference == 0) return kNowhere;
  uint64_t offset = i * 8 - region.address % 8;
  for (; (difference & 0xFF) == 0; difference >>= 8) ++offset;
  return offset;
}

}  // namespace gpumem

#include "util/units.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "util/error.hpp"
#include "util/expression.hpp"
#include "util/text.hpp"

namespace gpumem {
namespace {

struct SizeUnit {
  std::string_view name;
  uint64_t bytes;
};

constexpr std::array kBinaryUnits{SizeUnit{"TiB", 1024 * kGiB}, SizeUnit{"GiB", kGiB}, SizeUnit{"MiB", kMiB},
                                  SizeUnit{"KiB", kKiB}};
constexpr std::array kDecimalUnits{SizeUnit{"TB", 1'000'000'000'000}, SizeUnit{"GB", 1'000'000'000},
                                   SizeUnit{"MB", 1'000'000}, SizeUnit{"kB", 1'000}};

// Zero where there is no such unit.
uint64_t bytes_in(std::string_view lowercase_unit) {
  if (lowercase_unit.empty() || lowercase_unit == "b") return 1;
  for (const auto& units : {kBinaryUnits, kDecimalUnits}) {
    for (const SizeUnit& unit : units) {
      if (lowercase(unit.name) == lowercase_unit) return unit.bytes;
    }
  }
  return 0;
}

// Of "1e6", "0x1000" or "1<<12". Digits and dashes alone are more likely a date than a difference, and a
// quotient may be meant for floats.
std::optional<int64_t> computed_number(const std::string& lower) {
  if (const std::optional<double> real = number_in<double>(lower)) {
    const bool is_whole = lower.contains('e') && std::abs(*real) < 0x1p63 && std::trunc(*real) == *real;
    return is_whole ? std::optional(static_cast<int64_t>(*real)) : std::nullopt;
  }
  if (lower.find_first_not_of("0123456789-") == std::string::npos || lower.contains('/')) return std::nullopt;
  std::optional<Expression> expression;
  try {
    expression.emplace(lower, std::vector<std::string>());
  } catch (const InputError&) {
    return std::nullopt;
  }
  return expression->evaluate({});
}

}  // namespace

std::optional<int64_t> whole_number_in(std::string_view text) {
  const std::string lower = lowercase(trim(text));
  if (const std::optional<int64_t> plain = number_in<int64_t>(lower)) return plain;
  const size_t number_end = std::min(lower.find_first_not_of("0123456789."), lower.size());
  if (number_end > 0 && bytes_in(trim(std::string_view(lower).substr(number_end))) > 1)
    return parse_bytes(text);
  return computed_number(lower);
}

int64_t parse_integer(std::string_view text, int64_t least, int64_t most) {
  const std::string_view digits = trim(text);
  int64_t value = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value);
  if (error == std::errc::invalid_argument || end != digits.end()) {
    throw InputError(fmt::format("'{}' is not a whole number", text));
  }
  if (error != std::errc{} || value < least || value > most) {
    throw InputError(fmt::format("{} is out of range: use {} to {}", digits, least, most));
  }
  return value;
}

uint64_t parse_bytes(std::string_view text) {
  const std::string lower = lowercase(trim(text));
  const size_t number_end = std::min(lower.find_first_not_of("0123456789."), lower.size());
  const std::vector<std::string> parts = split(lower.substr(0, number_end), '.');
  const uint64_t unit = bytes_in(trim(std::string_view(lower).substr(number_end)));
  if (const std::optional<int64_t> bytes = unit == 0 ? computed_number(lower) : std::nullopt; bytes > 0)
    return parse_bytes(std::to_string(*bytes));
  if (parts[0].empty() || parts.size() > 2 || unit == 0) {
    throw InputError(
        fmt::format("'{}' is not a size: write a positive number of bytes, or add KiB, MiB, GiB, kB, MB or "
                    "GB, as in 64MiB",
                    text));
  }

  constexpr size_t kMostDigits = 24;  // times the largest unit, this still fits 128 bits
  const std::string digits = join(parts, "");
  __uint128_t scaled = 0;
  __uint128_t divisor = 1;
  for (size_t i = 0; i < std::min(digits.size(), kMostDigits); ++i) {
    scaled = scaled * 10 + static_cast<unsigned>(digits[i] - '0') * static_cast<__uint128_t>(unit);
    if (i >= parts[0].size()) divisor *= 10;
  }
  if (digits.size() > kMostDigits || scaled == 0 || scaled / divisor > kLargestSize) {
    throw InputError(fmt::format("'{}' is out of range: use 1 byte to {}", text, format_bytes(kLargestSize)));
  }
  if (scaled % divisor != 0) throw InputError(fmt::format("'{}' is not a whole number of bytes", text));
  return static_cast<uint64_t>(scaled / divisor);
}

std::vector<uint64_t> parse_shape(std::string_view text, std::string_view form) {
  const std::vector<std::string> pieces = split(lowercase(text), 'x');
  const auto is_number = [](const std::string& piece) {
    return !piece.empty() && piece.find_first_not_of("-0123456789") == std::string::npos;
  };
  if (pieces.size() != split(form, 'x').size() || !std::ranges::all_of(pieces, is_number)) {
    throw InputError(fmt::format("'{}' is not a shape: write {} in whole numbers", text, form));
  }
  std::vector<uint64_t> extents;
  uint64_t product = 1;
  for (const std::string& piece : pieces) {
    extents.push_back(parse_integer(piece, 1, kLargestSize));
    if (__builtin_mul_overflow(product, extents.back(), &product) || product > kLargestSize) {
      throw InputError(fmt::format("'{}' is too large: its product may be at most {}", text, kLargestSize));
    }
  }
  return extents;
}

std::string format_bytes(uint64_t bytes) {
  for (const SizeUnit& unit : kBinaryUnits) {
    if (bytes != 0 && bytes % unit.bytes == 0) return fmt::format("{}{}", bytes / unit.bytes, unit.name);
  }
  return fmt::to_string(bytes);
}

std::string describe_bytes(uint64_t bytes) {
  for (const SizeUnit& unit : kBinaryUnits) {
    if (bytes >= unit.bytes) {
      return fmt::format("{:.4g} {}", static_cast<double>(bytes) / static_cast<double>(unit.bytes),
                         unit.name);
    }
  }
  return fmt::format("{} bytes", bytes);
}

}  // namespace gpumem

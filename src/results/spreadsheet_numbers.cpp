#include "results/spreadsheet_numbers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "util/error.hpp"

namespace gpumem {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_mark(char c) { return c == '.' || c == ','; }
char other_mark(char mark) { return mark == '.' ? ',' : '.'; }

// The digits of "1,234,567", or of the same with another separator. Empty if they are not grouped in threes.
std::string ungrouped(std::string_view text) {
  const size_t first = std::ranges::find_if_not(text, is_digit) - text.begin();
  if (first == text.size()) return std::string(text);
  if (first == 0 || first > 3 || text[0] == '0') return "";
  std::string digits(text.substr(0, first));
  text.remove_prefix(first);
  for (const std::string_view separator : {",", ".", " ", "'", "\u00a0", "\u202f", "\u2019"}) {
    if (!text.starts_with(separator)) continue;
    for (; text.starts_with(separator); text.remove_prefix(separator.size() + 3)) {
      if (text.size() < separator.size() + 3) return "";
      digits += text.substr(separator.size(), 3);
    }
    break;
  }
  return text.empty() && std::ranges::all_of(digits, is_digit) ? digits : "";
}

std::optional<double> with_decimal_mark(std::string_view text, char mark) {
  if (const auto plain = mark == '.' ? plain_number(text) : std::nullopt) return plain;
  const size_t point = text.find(mark);
  const std::string whole = ungrouped(text.substr(0, point));
  if (whole.empty() && point != 0) return std::nullopt;
  return plain_number(point == std::string_view::npos ? whole
                                                      : whole + "." + std::string(text.substr(point + 1)));
}

}  // namespace

std::optional<double> plain_number(std::string_view text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc{} && end == text.end() && std::isfinite(value) ? std::optional(value)
                                                                           : std::nullopt;
}

std::optional<double> NumberReader::read(std::string_view text, size_t line) {
  if (std::ranges::none_of(text, is_mark)) return with_decimal_mark(text, '.');

  const std::optional<double> assumed = with_decimal_mark(text, assumed_);
  const bool has_assumed_mark = text.contains(assumed_);
  std::optional<Doubt>& doubt = has_assumed_mark ? taken_as_fraction_ : taken_as_thousands_;
  if (assumed && seen_assumed_ && doubt) return assumed;  // there is nothing more to learn from it

  const std::optional<double> other = with_decimal_mark(text, other_mark(assumed_));
  if (assumed && other && !doubt) doubt = {std::string(text), line};
  seen_assumed_ |= assumed && !other;
  seen_other_ |= other && !assumed;
  return assumed ? assumed : other;
}

char NumberReader::decimal_mark() const {
  if (!taken_as_fraction_ && !taken_as_thousands_) return assumed_;
  if (seen_assumed_ != seen_other_) return seen_assumed_ ? assumed_ : other_mark(assumed_);
  if (!seen_assumed_ && !taken_as_thousands_) return assumed_;
  const Doubt& doubt = taken_as_thousands_ ? *taken_as_thousands_ : *taken_as_fraction_;
  throw InputError(fmt::format(
      "line {}: '{}' is ambiguous: its mark may set off decimals or thousands, and {}. Save the file with "
      "one "
      "decimal mark and no thousands separators",
      doubt.line, doubt.text,
      seen_assumed_ ? "the file has both decimal points and decimal commas" : "no other number tells which"));
}

}  // namespace gpumem

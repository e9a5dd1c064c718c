#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gpumem {

constexpr uint64_t kKiB = 1024;
constexpr uint64_t kMiB = 1024 * kKiB;
constexpr uint64_t kGiB = 1024 * kMiB;

// No size, count or product of a shape may pass this, so that sums of a few of them cannot overflow.
constexpr uint64_t kLargestSize = 256 * 1024 * kGiB;

constexpr uint64_t divide_up(uint64_t value, uint64_t divisor) { return (value + divisor - 1) / divisor; }
constexpr uint64_t round_up(uint64_t value, uint64_t step) { return divide_up(value, step) * step; }

// The parsers take either letter case, never round, and throw InputError with the remedy.
int64_t parse_integer(std::string_view text, int64_t least, int64_t most);
uint64_t parse_bytes(std::string_view text);                                      // "4096", "1.5GiB", "64 MB"
std::vector<uint64_t> parse_shape(std::string_view text, std::string_view form);  // form: "ROWSxCOLS"

// The value of "4KB", "1e6", "0x1000", "1<<12" or plain digits. Nothing for any other text, such as a word,
// "2.0" or "1/3".
std::optional<int64_t> whole_number_in(std::string_view text);

// The number that all of the text spells, as std::from_chars reads it.
template <class T>
std::optional<T> number_in(std::string_view text, auto... base) {
  T value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base...);
  return error == std::errc{} && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

std::string format_bytes(uint64_t bytes);    // exact, as parse_bytes reads it: "64MiB", "1000003"
std::string describe_bytes(uint64_t bytes);  // rounded for reading: "1.5 GiB"

}  // namespace gpumem

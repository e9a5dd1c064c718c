#include "suites/suite.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "util/error.hpp"
#include "util/text.hpp"
#include "util/units.hpp"

namespace gpumem {

uint64_t Target::streaming_bytes() const {
  if (traced) return 256 * kKiB;
  return std::min(std::bit_ceil(std::max(4 * device.l2_bytes, 64 * kMiB)),
                  std::bit_floor(device.memory_bytes / 16));
}

std::function<std::string(const std::string&)> one_of(std::string kind, std::vector<std::string> choices) {
  return [kind = std::move(kind), choices = std::move(choices)](const std::string& text) {
    std::string lower = lowercase(trim(text));
    if (!std::ranges::contains(choices, lower)) throw InputError(unknown_name(kind, text, choices));
    return lower;
  };
}

std::function<std::string(const std::string&)> integer_between(int64_t least, int64_t most) {
  return [=](const std::string& text) {
    const std::optional<int64_t> number = whole_number_in(text);
    return std::to_string(parse_integer(number ? std::to_string(*number) : text, least, most));
  };
}

std::function<std::vector<std::string>(const Target&)> always(std::vector<std::string> values) {
  return [values = std::move(values)](const Target&) { return values; };
}

std::function<std::vector<std::string>(const Target&)> timed_or_traced(std::vector<std::string> timed,
                                                                       std::vector<std::string> traced) {
  return [timed = std::move(timed), traced = std::move(traced)](const Target& target) {
    return target.traced ? traced : timed;
  };
}

std::vector<std::string> streaming_size(const Target& target) {
  return {format_bytes(target.streaming_bytes())};
}

std::string canonical_size(const std::string& text) { return format_bytes(parse_bytes(text)); }

std::string needs_sm(const Target& target, int sm, const std::string& feature) {
  if (target.device.sm >= sm) return "";
  return fmt::format("{} needs compute capability {}.{}, and this card has {}.{}", feature, sm / 10, sm % 10,
                     target.device.sm / 10, target.device.sm % 10);
}

std::string unsigned_type(uint64_t bytes) {
  return bytes == 1   ? "unsigned char"
         : bytes == 2 ? "unsigned short"
         : bytes == 4 ? "unsigned int"
                      : "unsigned long";
}

}  // namespace gpumem

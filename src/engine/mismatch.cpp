#include "engine/mismatch.hpp"

#include <fmt/format.h>

#include <cmath>
#include <functional>
#include <numeric>

#include "engine/workspace.hpp"
#include "executor/host_memory.hpp"
#include "experiment/dtype.hpp"
#include "util/units.hpp"

namespace gpumem {
namespace {

class Comparison {
 public:
  // Gives an element's index in its buffer, from its offset in the regions.
  using Locate = std::function<uint64_t(uint64_t offset)>;

  Comparison(Memory& memory, const Buffer& buffer, Region actual, Region expected,
             Circumstances circumstances, Locate locate)
      : memory_(memory),
        buffer_(buffer),
        actual_(actual),
        expected_(expected),
        circumstances_(circumstances),
        locate_(std::move(locate)) {}

  // The offset of a byte in the first element that does not match.
  std::optional<uint64_t> first_mismatch(const Variant& variant) {
    const std::optional<uint64_t> offset = memory_.first_difference(actual_, expected_);
    if (!offset || !is_float(buffer_.type)) return offset;
    magnitudes_ = memory_.magnitudes(expected_, buffer_.type);
    tolerance_ = tolerance_for(buffer_.type, magnitudes_);
    tolerance_.absolute = variant.absolute_tolerance;
    return variant.tolerance ? first_beyond(*variant.tolerance) : offset;
  }

  std::string mismatch(const Variant& variant) {
    const std::optional<uint64_t> byte = first_mismatch(variant);
    if (!byte) return "";
    const uint64_t offset = *byte / size_of(buffer_.type) * size_of(buffer_.type);
    if (!is_float(buffer_.type)) return describe(offset);

    // An element that is far off says more than an earlier one that is only rounded differently.
    const int loosest = size_of(buffer_.type) <= 2 ? -1 : -3;
    if (const auto far_off = first_beyond(std::max(std::pow(10.0, loosest), variant.tolerance.value_or(0))))
      return describe(*far_off) + hint_of_cancellation(variant.tolerance.value_or(0));
    return describe_near_miss(offset, loosest);
  }

 private:
  std::optional<uint64_t> first_beyond(double relative) {
    tolerance_.relative = relative;
    return memory_.first_difference(actual_, expected_, tolerance_);
  }

  uint64_t bits_at(Region array, uint64_t offset) const {
    return memory_.read_bits({array.address + offset, size_of(buffer_.type)});
  }

  std::string shown(Region array, uint64_t offset) const {
    return format_element(buffer_.type, bits_at(array, offset));
  }
  std::string place(uint64_t offset) const { return fmt::format("{}[{}]", buffer_.name, locate_(offset)); }

  std::string values_at(uint64_t offset) const {
    if (circumstances_.against_itself)
      return fmt::format("{} was {} in one launch and {} in the next", place(offset),
                         shown(expected_, offset), shown(actual_, offset));
    return fmt::format("{} is {}, expected {}", place(offset), shown(actual_, offset),
                       shown(expected_, offset));
  }

  bool holds_poison(uint64_t offset) const {
    if (!buffer_.role.starts_poisoned || !circumstances_.round) return false;
    const uint32_t size = size_of(buffer_.type);
    return memory_.read({actual_.address + offset, size}) ==
           std::string(size, static_cast<char>(poison_of(buffer_.type, *circumstances_.round)));
  }

  std::string describe(uint64_t offset) const {
    constexpr const char* kRemedy = "an out buffer starts poisoned, so one that is read needs the role inout";
    const bool passed_twice = circumstances_.round == kPoisons - 1 && buffer_.role.starts_poisoned;
    if (passed_twice)
      return fmt::format("{} depends on what was there before, as a minimum does: {}", place(offset),
                         kRemedy);
    if (!holds_poison(offset))
      return values_at(offset) +
             (circumstances_.against_itself ? ": a race, or a read of what nothing wrote" : "");
    if (circumstances_.against_itself)
      return fmt::format("{} was not written, or builds on what was there: {}", place(offset), kRemedy);
    return fmt::format("{} was not written: expected {}, still the poison {}", place(offset),
                       shown(expected_, offset), shown(actual_, offset));
  }

  // Where terms cancel in a whole group of elements, nothing in the outputs tells how large the terms were.
  std::string hint_of_cancellation(double relative) {
    const auto has_elements_above = [&](double size) {
      return std::reduce(magnitudes_.begin() + bin_of(size), magnitudes_.begin() + kInfinityBin) > 0;
    };
    for (int exponent = -20; exponent <= -4 && has_elements_above(std::pow(10.0, exponent + 4)); ++exponent) {
      tolerance_.absolute = std::pow(10.0, exponent);
      if (!first_beyond(relative))
        return fmt::format(
            R"(: if that is what rounding leaves of terms that cancel, "absolute_tolerance": 1e{} lets all of {} pass)",
            exponent, buffer_.name);
    }
    return "";
  }

  // Every element is within 10^loosest.
  std::string describe_near_miss(uint64_t offset, int loosest) {
    if (!first_beyond(0))
      return values_at(offset) +
             R"(, which differ only in their bits: "tolerance": 0 lets equal values pass)";
    int exponent = loosest;
    while (exponent > -16 && !first_beyond(std::pow(10.0, exponent - 1))) --exponent;
    const double difference = element_value(buffer_.type, bits_at(actual_, offset)) -
                              element_value(buffer_.type, bits_at(expected_, offset));
    return fmt::format(
        R"({}, which is only {:.2g} off: if that is rounding{}, "tolerance": 1e{} lets all of {} pass)",
        values_at(offset), std::abs(difference), circumstances_.against_itself ? ", as by float atomics" : "",
        exponent, buffer_.name);
  }

  Memory& memory_;
  const Buffer& buffer_;
  Region actual_, expected_;
  Circumstances circumstances_;
  Locate locate_;
  Histogram magnitudes_;  // of what is expected
  Tolerance tolerance_;
};

}  // namespace

bool matches(Memory& memory, const Buffer& buffer, const Variant& variant, Region actual, Region expected) {
  return !Comparison(memory, buffer, actual, expected, {}, {}).first_mismatch(variant);
}

std::string mismatch(Memory& memory, const Buffer& buffer, const Variant& variant, Region actual,
                     Region expected, Circumstances circumstances) {
  const auto locate = [&](uint64_t offset) { return offset / size_of(buffer.type); };
  return Comparison(memory, buffer, actual, expected, circumstances, locate).mismatch(variant);
}

// The parts are packed end to end, and compared as two small arrays.
std::string mismatch_in_parts(Memory& memory, const Buffer& buffer, const Variant& variant, Region actual,
                              Region expected, Circumstances circumstances,
                              const std::vector<Region>& parts) {
  uint64_t bytes = 0;
  for (const Region part : parts) bytes += part.bytes;
  if (bytes == 0) return "";
  const uint64_t room = round_up(bytes, kArenaAlignment);
  HostMemory packed(2 * room);
  const Address start = packed.reserve(2 * room);
  Address next = start;
  for (const Region part : parts) {
    packed.write(next, memory.read({actual.address + part.address, part.bytes}));
    packed.write(next + room, memory.read({expected.address + part.address, part.bytes}));
    next += part.bytes;
  }
  const auto locate = [&](uint64_t offset) {
    auto part = parts.begin();
    for (; offset >= part->bytes; ++part) offset -= part->bytes;
    return (part->address + offset) / size_of(buffer.type);
  };
  return Comparison(packed, buffer, {start, bytes}, {start + room, bytes}, circumstances, locate)
      .mismatch(variant);
}

}  // namespace gpumem

#include "core/host_memory.hpp"

#include "core/error.hpp"
#include "core/units.hpp"

namespace gpumem {
namespace {

char* pointer(Address address) { return reinterpret_cast<char*>(address); }

template <class Probe>
std::optional<uint64_t> first_found(uint64_t count, Probe probe) {
  for (uint64_t i = 0; i < count; ++i) {
    if (const uint64_t offset = probe(i); offset != kNowhere) return offset;
  }
  return std::nullopt;
}

}  // namespace

Address HostMemory::reserve(uint64_t bytes) {
  if (bytes > size_) {
    arena_.reset();
    arena_.reset(std::aligned_alloc(kArenaAlignment, round_up(bytes, kArenaAlignment)));
    size_ = arena_ ? bytes : 0;
    if (!arena_) throw Unsupported("cannot allocate " + describe_bytes(bytes) + " on the host");
  }
  return reinterpret_cast<Address>(arena_.get());
}

void HostMemory::fill(Region region, const Pattern& pattern) {
  for (uint64_t i = 0; i < region.words(); ++i) fill_word(region, pattern, i);
}

void HostMemory::copy(Address to, Region from) { write(to, {pointer(from.address), from.bytes}); }

void HostMemory::write(Address to, std::string_view bytes) { bytes.copy(pointer(to), bytes.size()); }

std::string HostMemory::read(Region from) { return {pointer(from.address), from.bytes}; }

std::optional<uint64_t> HostMemory::first_difference(Region actual, const Pattern& expected) {
  return first_found(actual.words(),
                     [&](uint64_t i) { return differing_byte(actual, i, pattern_word(expected, i)); });
}

std::optional<uint64_t> HostMemory::first_difference(Region actual, Region expected) {
  return first_found(actual.words(),
                     [&](uint64_t i) { return differing_byte(actual, i, *expected.word(i)); });
}

std::optional<uint64_t> HostMemory::first_difference(Region actual, Region expected, Tolerance tolerance) {
  return first_found(actual.bytes / size_of(tolerance.type),
                     [&](uint64_t i) { return distant_element(actual, expected, tolerance, i); });
}

double HostMemory::sum_of_squares(Region array, DType type) {
  double sum = 0;
  for (uint64_t i = 0; i < array.bytes / size_of(type); ++i) sum += finite_square(type, array, i);
  return sum;
}

}  // namespace gpumem

#include "executor/host_memory.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <array>

#include "util/error.hpp"
#include "util/units.hpp"
#include "util/vector_loops.hpp"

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

constexpr uint64_t kWordsAtOnce = 1024;

// `expected(first, count)` points to that many words.
template <class Expected>
std::optional<uint64_t> first_differing_byte(Region actual, Expected expected) {
  for (uint64_t first = 0; first < actual.words(); first += kWordsAtOnce) {
    const uint64_t count = std::min(kWordsAtOnce, actual.words() - first);
    const uint64_t* words = expected(first, count);
    if (std::equal(words, words + count, actual.word(first))) continue;
    if (const auto offset =
            first_found(count, [&](uint64_t i) { return differing_byte(actual, first + i, words[i]); }))
      return offset;
  }
  return std::nullopt;
}

// The common patterns each get a loop in which all but the position is constant.
[[gnu::flatten]] GPUMEM_VECTOR_LOOPS void generate_words(const Pattern& pattern, uint64_t first,
                                                         std::span<uint64_t> words) {
  const auto as = [&](Pattern::Kind kind, DType type) {
    const Pattern known{kind, type, pattern.seed, pattern.low, pattern.span, pattern.least, pattern.most};
    for (uint64_t i = 0; i < words.size(); ++i) words[i] = pattern_word(known, first + i);
  };
  using enum Pattern::Kind;
  if (pattern.kind == byte) return as(byte, DType::u8);
  if (pattern.kind == random && pattern.type == DType::f32) return as(random, DType::f32);
  if (pattern.kind == random && !is_float(pattern.type)) return as(random, DType::u64);
  as(pattern.kind, pattern.type);
}

}  // namespace

void HostMemory::generate(const Pattern& pattern, uint64_t first, std::span<uint64_t> words) {
  generate_words(pattern, first, words);
}

Address HostMemory::Arena::reserve(uint64_t bytes) {
  if (bytes > size) {
    mapping.reset();
    size = 0;
    // Pages cost memory only once they are touched.
    void* start =
        mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED) throw Unsupported("cannot allocate " + describe_bytes(bytes) + " on the host");
    mapping.reset(start, [bytes](void* pages) { munmap(pages, bytes); });
    size = bytes;
  }
  return reinterpret_cast<Address>(mapping.get());
}

void HostMemory::fill(Region region, const Pattern& pattern) {
  const uint64_t words = region.words();
  if (words == 0) return;
  fill_word(region, pattern, 0);
  if (words > 2) generate(pattern, 1, {region.word(1), words - 2});
  fill_word(region, pattern, words - 1);
}

void HostMemory::copy(Address to, Region from) {
  prepare(from);
  write(to, {pointer(from.address), from.bytes});
}

void HostMemory::write(Address to, std::string_view bytes) {
  prepare({to, bytes.size()});
  bytes.copy(pointer(to), bytes.size());
}

std::string HostMemory::read(Region from) {
  prepare(from);
  return {pointer(from.address), from.bytes};
}

std::optional<uint64_t> HostMemory::first_difference(Region actual, const Pattern& expected) {
  prepare(actual);
  return first_difference_from(actual, expected, 0);
}

std::optional<uint64_t> HostMemory::first_difference_from(Region actual, const Pattern& expected,
                                                          uint64_t first_word) {
  std::array<uint64_t, kWordsAtOnce> words;
  return first_differing_byte(actual, [&](uint64_t first, uint64_t count) {
    generate(expected, first_word + first, {words.data(), count});
    return words.data();
  });
}

std::optional<uint64_t> HostMemory::first_difference(Region actual, Region expected) {
  prepare(actual), prepare(expected);
  return first_differing_byte(actual, [&](uint64_t first, uint64_t) { return expected.word(first); });
}

std::optional<uint64_t> HostMemory::first_difference(Region actual, Region expected,
                                                     const Tolerance& tolerance) {
  prepare(actual), prepare(expected);
  return first_found(actual.bytes / size_of(tolerance.type),
                     [&](uint64_t i) { return distant_element(actual, expected, tolerance, i); });
}

Histogram HostMemory::magnitudes(Region array, DType type) {
  prepare(array);
  Histogram bins(kBins);
  for (uint64_t i = 0; i < array.bytes / size_of(type); ++i) ++bins[bin_of(element_at(type, array, i))];
  return bins;
}

Digest HostMemory::digest(Region array, DType type, double scale) {
  prepare(array);
  Digest digest;
  for (uint64_t i = 0; i < array.bytes / size_of(type); ++i) add_element(digest, type, array, i, scale);
  return digest;
}

}  // namespace gpumem

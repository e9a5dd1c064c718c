#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "executor/tolerance.hpp"
#include "experiment/buffer.hpp"

namespace gpumem {

constexpr uint64_t kArenaAlignment = 4096;

// Whether those bytes all lie in the region, however wild the address.
inline bool holds(Region region, Address address, uint64_t bytes) {
  return bytes <= region.bytes && address - region.address <= region.bytes - bytes;
}

// An arena, on a card or on the host, with what verification needs done where the data is.
class Memory {
 public:
  virtual ~Memory() = default;

  // The largest arena that reserve() can give now.
  virtual uint64_t capacity() = 0;

  // The start of an arena of at least `bytes`, aligned to kArenaAlignment. Earlier contents may be lost.
  // Throws Unsupported when the memory is not there after all.
  virtual Address reserve(uint64_t bytes) = 0;

  // Likewise for a second arena, of page-locked host memory that kernels reach over the bus.
  virtual uint64_t pinned_capacity() = 0;
  virtual Address reserve_pinned(uint64_t bytes) = 0;

  virtual void fill(Region region, const Pattern& pattern) = 0;
  virtual void copy(Address to, Region from) = 0;
  virtual void write(Address to, std::string_view bytes) = 0;
  virtual void load(Address to, const FileBytes& file) { write(to, *file); }
  virtual std::string read(Region from) = 0;

  // Of an element, which has at most 8 bytes.
  uint64_t read_bits(Region from) {
    uint64_t bits = 0;
    read(from).copy(reinterpret_cast<char*>(&bits), sizeof bits);
    return bits;
  }

  // Each gives the offset of the first byte that differs. Two regions must start on 8-byte boundaries.
  virtual std::optional<uint64_t> first_difference(Region actual, const Pattern& expected) = 0;
  virtual std::optional<uint64_t> first_difference(Region actual, Region expected) = 0;
  virtual std::optional<uint64_t> first_difference(Region actual, Region expected,
                                                   const Tolerance& tolerance) = 0;

  virtual Histogram magnitudes(Region array, DType type) = 0;
  virtual Digest digest(Region array, DType type, double scale) = 0;
};

}  // namespace gpumem

#pragma once

// Where element (row, col) of a tile lies: rows `pitch` apart, then any XOR swizzles.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace gpumem::model {

// XORs `bits` bits of the key, starting at bit `from`, into the index, starting at bit `to`.
struct Swizzle {
  int bits = 0;
  int from = 0;
  int to = 0;

  uint32_t mask() const { return (1U << bits) - 1; }
  uint32_t block() const { return 1U << (to + bits); }  // no element leaves its aligned block of this many
};

struct Layout {
  // What swizzles read. Each choice is one-to-one under its condition.
  enum class Key {
    offset,  // row*pitch + col, with `from` above `to`: a bit changes only by higher ones
    row,     // with `pitch` a multiple of each block: a row is permuted in itself
  };

  uint32_t pitch = 0;
  Key key = Key::offset;
  std::vector<Swizzle> swizzles;

  uint32_t index_of(uint32_t row, uint32_t col) const {
    const uint32_t offset = row * pitch + col;
    const uint32_t source = key == Key::row ? row : offset;
    uint32_t index = offset;
    for (const Swizzle& swizzle : swizzles) index ^= (source >> swizzle.from & swizzle.mask()) << swizzle.to;
    return index;
  }

  // How many to allocate.
  uint64_t elements(uint32_t rows) const;

  // index_of() in C: "row*64 + (col ^ ((row & 7) << 3))".
  std::string c_index() const;

  // "Swizzle<3,3,3>", where CuTe's functor of row*pitch + col gives index_of().
  std::optional<std::string> cute_swizzle() const;
};

}  // namespace gpumem::model

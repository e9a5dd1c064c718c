#pragma once

// The latest accesses to each part of a block's shared memory, which Shadow checks new ones against.

#include <map>
#include <unordered_map>

#include "trace/machine/ordering.hpp"

namespace gpumem::trace {

enum class Manner : uint8_t {
  plain,
  atomic,
  ticket,    // as atomic, and its result tells its thread of all earlier ones
  monotone,  // as atomic, and a load that only tests its value first is no race: min, max, and, or, exch
  compare_and_swap,     // as atomic, and the plain read with which its loop starts is no race either
  asynchronous,         // in flight until Shadow::settle()
  asynchronous_atomic,  // both
};

constexpr bool is_atomic(Manner manner) { return manner != Manner::plain && manner != Manner::asynchronous; }

// A cell starts as 16 bytes. A narrower access splits it into four words, and likewise a word into bytes.
class SharedHistory {
 public:
  static constexpr uint64_t kWord = 4, kVector = 16;

  struct alignas(32) Cell {
    Stamp write;
    Stamp read;
    Stamp earlier_read;             // by another thread, and of another warp where there is one
    Manner manner = Manner::plain;  // of the write
    bool is_in_use = true;          // if not, it has been split, or its parent has not been
    bool echoed = false;            // see echoes_of()
    bool hides_a_write = false;     // see Shadow::hide_write()

    // Field by field, since assigning a whole cell goes through the stack and stalls the processor.
    void overwrite(Stamp stamp, Manner how) {
      write.time = stamp.time, write.agent = stamp.agent, write.line = stamp.line;
      read = earlier_read = {};
      manner = how, is_in_use = true, echoed = hides_a_write = false;
    }
  };

  explicit SharedHistory(uint64_t bytes);

  void forget();

  // The cell of kBytes at `offset`, which need not be in use.
  template <uint64_t kBytes>
  Cell& cell(uint64_t offset) {
    return (kBytes == kVector ? vectors_ : kBytes == kWord ? words_ : bytes_)[offset / kBytes];
  }

  // The cell that is in use for the byte at `offset`, and its size.
  std::pair<Cell&, uint64_t> cell_with(uint64_t offset) {
    if (Cell& vector = cell<kVector>(offset); vector.is_in_use) return {vector, kVector};
    if (Cell& word = cell<kWord>(offset); word.is_in_use) return {word, kWord};
    return {cell<1>(offset), 1};
  }

  // Calls `visit(cell, its_region)` for each, having split those that the region has only a part of.
  template <class Visit>
  [[gnu::always_inline]] void for_each_cell(Region region, Visit visit) {
    for (uint64_t at = region.address; at < region.end();) {
      const auto [found, bytes] = cell_with(at);
      if ((at & (bytes - 1)) != 0 || at + bytes > region.end()) [[unlikely]] {
        split(found, at, bytes);
        continue;
      }
      visit(found, Region{at, bytes});
      at += bytes;
    }
  }

  // The other threads that stored the value of the cell's write, with nothing to order them.
  std::map<int, Stamp>& echoes_of(const Cell& cell) { return echoes_[&cell]; }

 private:
  void split(Cell& whole, uint64_t offset, uint64_t bytes);

  std::vector<Cell> vectors_, words_, bytes_;
  std::unordered_map<const Cell*, std::map<int, Stamp>> echoes_;
};

}  // namespace gpumem::trace

#pragma once

// The latest accesses to each part of global memory. It takes room only where memory has been accessed.

#include <memory_resource>
#include <unordered_map>

#include "trace/machine/ordering.hpp"

namespace gpumem::trace {

enum class GlobalOp : uint8_t {
  load,
  strong_load,  // volatile, relaxed or acquiring
  store,
  uniform_store,  // of a value that is the same in every thread of the grid, such as a flag
  volatile_store,
  atomic_store,  // relaxed or releasing, or an exchange whose result is not used
  atomic,        // one that only accumulates
  ticket,        // an atomic whose result is used, so that its thread follows all earlier ones
  monotone,      // see Manner
  compare_and_swap,
};

// One access to one cell.
struct Mark {
  Time time = 0;  // zero where there is none
  LineId line = 0;
  uint16_t thread : 10 = 0;
  GlobalOp op : 4 = GlobalOp::load;
  bool changed : 1 = false;  // the cell's value

  Mark by(int its_thread, bool changes) const {
    Mark mark = *this;
    mark.thread = its_thread, mark.changed = changes;
    return mark;
  }
};

class AccessHistory {
 public:
  static constexpr uint64_t kPageBytes = 256;

  // Each kind of access has two planes of marks: the latest, and the earlier one that is likeliest to race.
  enum Plane { loads = 0, stores = 2, atomics = 4, kPlanes = 6 };

  // Its cells are as wide as the narrowest access to it so far.
  struct alignas(64) Page {
    std::array<Mark*, kPlanes> planes{};
    uint8_t planes_in_use = 0;  // bit i: planes[i] is not null
    uint8_t cell_bytes = 0;

    size_t cell_at(Address address) const { return address % kPageBytes >> std::countr_zero(cell_bytes); }
    Mark mark(int plane, size_t cell) const {
      return planes[plane] != nullptr ? planes[plane][cell] : Mark();
    }
  };

  // With cells of at most `cell_bytes`, a power of two.
  Page& page_at(Address address, uint64_t cell_bytes) {
    const Address number = address / kChunkBytes;
    CachedChunk& cached = cache_[number % cache_.size()];
    if (cached.number != number) [[unlikely]]
      cached = {number, &chunks_[number]};
    Page& page = (*cached.chunk)[address % kChunkBytes / kPageBytes];
    if (page.cell_bytes == 0 || page.cell_bytes > cell_bytes) [[unlikely]]
      narrow(page, cell_bytes);
    return page;
  }

  Mark& slot(Page& page, int plane, size_t cell) {
    if (page.planes[plane] == nullptr) [[unlikely]]
      add_plane(page, plane);
    return page.planes[plane][cell];
  }

  // Those that have marks, with their addresses, in order.
  std::vector<std::pair<Address, const Page*>> pages_in(Region region) const;

  // Whether one of the two has written a byte that the other has accessed.
  bool interferes_with(const AccessHistory& other) const;

  uint64_t bytes() const { return bytes_ + chunks_.size() * sizeof(Chunk); }
  void clear();

 private:
  static constexpr uint64_t kChunkBytes = 64 * kPageBytes;
  using Chunk = std::array<Page, kChunkBytes / kPageBytes>;
  struct CachedChunk {
    Address number = 0;
    Chunk* chunk = nullptr;
  };

  void add_plane(Page& page, int plane);
  void narrow(Page& page, uint64_t cell_bytes);

  // A history is as scattered as the accesses, so small pages would cost a fault or a TLB miss at most of
  // them.
  static constexpr size_t kHugePageBytes = size_t{2} << 20;
  static std::pmr::memory_resource* huge_pages();

  std::array<std::byte, 32 << 10> first_room_;  // which spares a small launch the clearing of a huge page
  std::pmr::monotonic_buffer_resource more_room_{kHugePageBytes, huge_pages()};
  std::pmr::monotonic_buffer_resource room_{first_room_.data(), first_room_.size(), &more_room_};
  std::pmr::unordered_map<Address, Chunk> chunks_{&room_};
  std::array<CachedChunk, 509> cache_{};  // a prime, so that the rows of a matrix do not share entries
  uint64_t bytes_ = 0;
};

}  // namespace gpumem::trace

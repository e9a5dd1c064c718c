#pragma once

#include <unordered_set>

#include "trace/machine/lanes.hpp"
#include "trace/machine/lazy_memory.hpp"

namespace gpumem::trace {

// Counts the pages of global memory that accesses touch, up to the most that a sample should.
class Footprint {
 public:
  // Filling a page takes as long as a hundred instructions, and a scattered access uses little of it.
  static constexpr uint64_t kMostPagesOfASample = 8192;

  void add(const PerLane<Address>& addresses, Mask lanes, uint64_t bytes) {
    for (const int lane : LanesOf{pages() < kMostPagesOfASample ? lanes : 0}) {
      for (Address page = addresses[lane] / LazyMemory::kPageBytes;
           page * LazyMemory::kPageBytes < addresses[lane] + bytes; ++page) {
        if (std::exchange(latest_, page) != page) pages_.insert(page);
      }
    }
  }

  uint64_t pages() const { return pages_.size(); }

 private:
  std::unordered_set<Address> pages_;
  Address latest_ = 0;
};

}  // namespace gpumem::trace

#pragma once

// Host memory that fills a large buffer page by page, as a trace touches it. A sample of the blocks then
// costs what those blocks touch, and not what the buffers hold.

#include <atomic>
#include <list>

#include "executor/host_memory.hpp"

namespace gpumem::trace {

class LazyMemory final : public HostMemory {
 public:
  static constexpr uint64_t kPageBytes = kArenaAlignment;

  // A fill or a load that has been put off.
  class Pending {
   public:
    Pending(LazyMemory& owner, Region region, const Pattern& pattern, FileBytes file);

    bool is_done() const { return pages_left_.load(std::memory_order_acquire) == 0; }

    // Fills the pages of that part; threads may do so side by side. Throws Unsupported past
    // LazyMemory::most_filled_bytes.
    void touch(Region part) {
      for (uint64_t page = (part.address - region_.address) / kPageBytes;
           region_.address + page * kPageBytes < part.end(); ++page) {
        if (states_[page].load(std::memory_order_acquire) != State::filled) [[unlikely]]
          fill(page);
      }
    }

   private:
    friend LazyMemory;

    enum class State : uint8_t { empty, filling, filled };

    Region page_at(uint64_t page) const;
    void fill(uint64_t page);

    LazyMemory& owner_;
    Region region_;
    Pattern pattern_;
    FileBytes file_;                          // in place of the pattern
    std::vector<std::atomic<State>> states_;  // of the pages
    std::atomic<uint64_t> pages_left_ = states_.size();
  };

  using HostMemory::first_difference;
  using HostMemory::HostMemory;

  Address reserve(uint64_t bytes) override;
  void fill(Region region, const Pattern& pattern) override;
  void load(Address to, const FileBytes& file) override;
  std::optional<uint64_t> first_difference(Region actual, const Pattern& expected) override;

  // A copy of a whole buffer that has not been touched yet is put off as its source was.
  void copy_lazily(Address to, Region from);

  // What must be touched before `buffer` is accessed through pointers; null if all of it is there.
  Pending* pending_in(Region buffer);

  // Of the pages that touch() has filled, in the fills and loads that are still put off.
  std::atomic<uint64_t> filled_bytes = 0;
  uint64_t most_filled_bytes = ~0ULL;

 private:
  void prepare(Region region) override;
  bool put_off(Region region, const Pattern& pattern, const FileBytes& file);

  std::list<Pending> pending_;  // no two overlap
};

}  // namespace gpumem::trace

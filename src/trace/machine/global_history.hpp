#pragma once

// What the blocks of a grid have done to global memory so far. Each block's GlobalShadow adds to it.

#include "executor/executor.hpp"
#include "trace/machine/access_history.hpp"

namespace gpumem::trace {

class GlobalHistory {
 public:
  struct BlockRecord {
    uint64_t index, weight;
    int first_agent;

    // For each thread, the time before which its accesses were handed over.
    Time published = 0;                                // of every thread
    std::vector<std::pair<int, Time>> published_more;  // of those that are further on
  };

  // Between groups. Past `most_bytes` it forgets all, and races with the blocks so far go unseen.
  void make_room() {
    if (accesses.bytes() > most_bytes) forget();
  }
  void forget();

  // An access is of the block whose turn it was at its time. These are positions in `blocks`.
  bool is_turn_of(size_t block) const { return !turns_.empty() && turns_.back().block == block; }
  void start_turn(size_t block, Time time) { turns_.push_back({time, static_cast<uint32_t>(block)}); }
  size_t block_of(Mark mark) const;

  Sample::Written written_in(Region buffer) const;

  AccessHistory accesses;
  std::vector<BlockRecord> blocks;
  uint64_t most_bytes = uint64_t{2} << 30;
  bool has_handed_over = false;
  bool has_used_an_atomics_result = false;

 private:
  struct Turn {
    Time start;
    uint32_t block;
  };

  std::vector<Turn> turns_;
};

}  // namespace gpumem::trace

#pragma once

// Finds races in global memory, within a block and between blocks.
//
// Within a block, the vector clocks of ordering.hpp decide. Blocks run one after another here, but not on a
// card, so an earlier block's access is ordered only by a hand-over: that block fenced after it and then
// wrote a signal, and this block has read that signal or a later one.

#include "executor/executor.hpp"
#include "trace/machine/access_history.hpp"
#include "trace/machine/address_space.hpp"

namespace gpumem::trace {

class Block;

class GlobalShadow {
 public:
  explicit GlobalShadow(Block& block) : block_(block) {}

  void start_block(uint64_t weight);
  void forget();

  // Each acts on the watched lanes, and adds any race to the block's findings. A write also stores the
  // values.
  void read(Warp& warp, const Targets& targets, Region part, GlobalOp op);
  void write(Warp& warp, const Targets& targets, uint64_t bytes, const PerLane<std::byte*>& values,
             GlobalOp op);

  void fence(const Warp& warp, bool beyond_block);

  // Whether this block has read something by which other blocks may signal to it.
  bool has_read_signals() const { return has_read_signals_; }

  Sample::Written written_in(Region buffer) const;

 private:
  using Page = AccessHistory::Page;
  using enum AccessHistory::Plane;

  // For each thread of a block, the time before which its accesses were handed over.
  struct BlockRecord {
    Time start;
    uint64_t index, weight;
    Time published = 0;                                // of every thread
    std::vector<std::pair<int, Time>> published_more;  // of those that are further on
  };

  struct Actor {
    Warp& warp;
    Mark mark;
    Time latest_signal = 0;  // of an earlier block, among those that it has met
  };

  bool is_of_this_block(Mark mark) const { return mark.time >= blocks_.back().start; }
  const BlockRecord& block_of(Mark mark) const;
  bool precedes(Mark earlier, const Actor& actor) const;
  bool has_seen(Mark earlier, Mark latest_load, const Actor& actor) const;
  bool follows_a_fence(Mark mark) const;
  bool conflicts(Mark earlier, Mark now) const;
  void access(Actor& actor, const Targets& targets, Region part, const PerLane<std::byte*>* values);
  template <uint64_t kBytes>
  void access_each(Actor& actor, const Targets& targets, Region part, const PerLane<std::byte*>* values);
  void access_cells(Actor& actor, Region region, const std::byte* value);
  void check(const Page& page, size_t cell, Address address, Actor& actor);
  void record(Page& page, size_t cell, const Actor& actor);
  void race(const Actor& actor, Address address, Mark earlier);
  void acquire(const Actor& actor, Mask lanes);
  void publish();

  Block& block_;
  AccessHistory history_;
  std::vector<BlockRecord> blocks_;

  View fenced_;     // what this block's fences have covered, for other blocks
  View signalled_;  // what its threads have fenced and signalled, for each other
  Mask fenced_warps_ = 0;
  bool has_news_ = false;  // fenced_ has grown since it was published
  bool has_read_signals_ = false;
  bool has_handed_over_ = false;  // in this launch
  bool has_taken_turns_ = false;  // likewise: it has used the result of an atomic
};

}  // namespace gpumem::trace

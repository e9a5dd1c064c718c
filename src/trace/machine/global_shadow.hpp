#pragma once

// Finds races in global memory, within a block and between blocks.
//
// Within a cluster, the vector clocks of ordering.hpp decide. Clusters run one after another here, but not on
// a card, so any other block's access is ordered only by a hand-over: that block fenced after it and then
// wrote a signal, and this block has read that signal or a later one.

#include "trace/machine/address_space.hpp"
#include "trace/machine/global_history.hpp"

namespace gpumem::trace {

class Block;

class GlobalShadow {
 public:
  explicit GlobalShadow(Block& block);

  void start_block(uint64_t weight);
  void start_turn();

  // Each acts on the watched lanes, and adds any race to the block's findings. A write also stores the
  // values.
  void read(Warp& warp, const Targets& targets, Region part, GlobalOp op);
  void write(Warp& warp, const Targets& targets, uint64_t bytes, const PerLane<std::byte*>& values,
             GlobalOp op);

  void fence(const Warp& warp, bool beyond_block);

  // Whether this block has read something by which other blocks may signal to it.
  bool has_read_signals() const { return has_read_signals_; }

 private:
  using Page = AccessHistory::Page;
  using enum AccessHistory::Plane;
  using BlockRecord = GlobalHistory::BlockRecord;

  struct Actor {
    Warp& warp;
    Mark mark;
    Time latest_signal = 0;  // of an earlier block, among those that it has met
  };

  bool is_of_this_block(Mark mark) const {
    return mark.time >= turn_start_ || (mark.time >= block_start_ && history_.block_of(mark) == record_);
  }
  const BlockRecord& block_of(Mark mark) const { return history_.blocks[history_.block_of(mark)]; }
  bool precedes(Mark earlier, const Actor& actor) const;
  bool has_seen(Mark earlier, Mark latest_load, const Actor& actor) const;
  bool follows_a_fence(Mark mark) const;
  bool conflicts(Mark earlier, Mark now) const;
  void access(Actor& actor, const Targets& targets, Region part, const PerLane<std::byte*>* values);
  Mark* only_marks(Address address, uint64_t cell_bytes, GlobalOp op);
  template <uint64_t kBytes>
  Mask mark_fresh_cells(const Actor& actor, const Targets& targets, uint64_t offset,
                        const PerLane<std::byte*>* values);
  void access_cells(Actor& actor, Region region, const std::byte* value);
  void check(const Page& page, size_t cell, Address address, Actor& actor);
  void record(Page& page, size_t cell, const Actor& actor);
  void race(const Actor& actor, Address address, Mark earlier);
  void acquire(const Actor& actor, Mask lanes);
  void publish();

  Block& block_;
  GlobalHistory& history_;
  size_t record_ = 0;  // this block's, in the history
  Time block_start_ = 0, turn_start_ = 0;

  View fenced_;     // what this block's fences have covered, for other blocks
  View signalled_;  // what its threads have fenced and signalled, for each other
  Mask fenced_warps_ = 0;
  bool has_news_ = false;  // fenced_ has grown since it was published
  bool has_read_signals_ = false;
};

}  // namespace gpumem::trace

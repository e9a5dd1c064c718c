#pragma once

// Finds races in global memory, within a block and between blocks.
//
// Within a block, the vector clocks of ordering.hpp decide. Blocks run one after another here, but not on a
// card, so an earlier block's access is ordered only by a hand-over: that block fenced after it and then
// wrote a signal, and this block has read that signal or a later one.

#include <unordered_map>

#include "core/executor.hpp"
#include "trace/machine/address_space.hpp"
#include "trace/machine/ordering.hpp"

namespace gpumem::trace {

class Block;

enum class GlobalOp : uint8_t {
  load,
  strong_load,  // volatile, relaxed or acquiring
  store,
  uniform_store,  // of a value that is the same in every thread of the grid, such as a flag
  volatile_store,
  atomic,    // or a relaxed or releasing store
  ticket,    // an atomic whose result is used, so that its thread follows all earlier ones
  monotone,  // see Manner
  compare_and_swap,
};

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
  // One access to one cell.
  struct Mark {
    Time time = 0;  // zero where there is none
    LineId line = 0;
    uint16_t thread : 10 = 0;
    GlobalOp op : 4 = GlobalOp::load;
    bool changed : 1 = false;  // the cell's value
  };

  // Each kind of access has two planes: the latest, and the earlier one that is likeliest to race.
  enum Plane { loads = 0, stores = 2, atomics = 4, kPlanes = 6 };
  static constexpr uint64_t kPageBytes = 256;

  // Its cells are as wide as the narrowest access to it so far. A plane is empty until it is needed.
  struct Page {
    uint64_t cell_bytes = 0;
    std::array<std::vector<Mark>, kPlanes> planes;
  };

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

  Page& page_at(Address address, uint64_t cell_bytes);
  const BlockRecord& block_of(Mark mark) const;
  bool precedes(Mark earlier, const Actor& actor) const;
  bool conflicts(Mark earlier, Mark now) const;
  void access(Actor& actor, Region region, const std::byte* value);
  void check(const Page& page, size_t cell, Address address, Actor& actor);
  void record(Page& page, size_t cell, const Actor& actor);
  void race(const Actor& actor, Address address, Mark earlier);
  void acquire(const Actor& actor, Mask lanes);
  void publish();

  Block& block_;
  std::unordered_map<Address, Page> pages_;
  std::pair<Address, Page*> last_page_{};
  uint64_t marks_ = 0;
  std::vector<BlockRecord> blocks_;

  View fenced_;     // what this block's fences have covered, for other blocks
  View signalled_;  // what its threads have fenced and signalled, for each other
  Mask fenced_warps_ = 0;
  bool has_news_ = false;  // fenced_ has grown since it was published
  bool has_read_signals_ = false;
  bool has_handed_over_ = false;  // in this launch
};

}  // namespace gpumem::trace

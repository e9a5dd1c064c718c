#pragma once

// Finds races in shared memory, and reads of what nobody wrote. The fast paths are in shadow_fast_paths.cpp.

#include "trace/machine/address_space.hpp"
#include "trace/machine/shared_history.hpp"
#include "trace/machine/warp.hpp"

namespace gpumem::trace {

class Block;

class Shadow {
 public:
  explicit Shadow(Block& block);

  void start_block();
  void forget() { history_.forget(); }

  // Each acts on the lanes whose target is in shared memory, and adds any race to the block's findings.
  // A read gives true if it may have met an undefined value. The warp may be another block's.
  bool read(const Warp& warp, const Targets& targets, Region part, Manner manner);
  void write(const Warp& warp, const Targets& targets, uint64_t bytes, const PerLane<std::byte*>& values,
             Manner manner);  // also stores the values

  // Does what a plain read() does, if every word has been written and all threads know of that. `origin` is
  // the pattern's, on the host.
  bool read_quickly(const Warp& warp, const RequestPattern& pattern, const std::byte* origin);

  // An asynchronous read by lane 0, which must also follow a proxy fence.
  bool read_for_product(const Warp& warp, Region region);

  // What the agent `thread` started on `region` is done, and counts as an access by `agent` now.
  void settle(Region region, int thread, int agent);

  // Likewise for one region of each lane. Without an agent, each counts as its own thread's access.
  void settle(const Warp& warp, Mask lanes, const PerLane<uint32_t>& offsets, uint64_t bytes,
              std::optional<int> agent);

  bool is_any_written(Region region);

  // Bulk copies and wgmma see an ordinary store only after fence.proxy.async, by its thread or by one that
  // follows it.
  void fence_proxy(const Warp& warp);
  void require_proxy_fence(const Warp& warp, int lane, Region region);

 private:
  using Cell = SharedHistory::Cell;
  static constexpr uint64_t kWord = SharedHistory::kWord;

  // What the fast paths know of the 32 words of one 128-byte line, a bit for each.
  struct LineSummary {
    Mask written = 0;   // perhaps, by this block
    Mask readable = 0;  // found to be written, by a write that every thread follows
    Mask stored = 0;    // by plain stores up to `stored_at`, and so readable after a later barrier
    Mask logged = 0;    // read since the barrier before `logged_at`, which only log_ knows
    Time stored_at = 0, logged_at = 0;

    void pass_barrier(Time barrier) {
      if (stored_at < barrier) readable |= std::exchange(stored, 0);
    }
  };

  struct Write {
    Stamp stamp;
    Manner manner = Manner::plain;
  };

  // A request whose reads are not yet in their cells. Most never get there: a barrier comes before any write.
  struct LoggedRead {
    PerLane<int32_t> offsets;
    uint32_t origin, bytes;
    Mask lanes;
    Stamp stamp;  // of lane 0
  };

  struct Actor {
    const Warp& warp;
    Stamp stamp;
    Manner manner;
  };

  Actor actor(const Warp& warp, Manner manner) const;
  uint64_t offset_of(const std::byte* host) const;
  std::string place_of(uint64_t offset, const Warp& seen_from) const;
  std::string name_of(int agent, const Warp& seen_from) const;

  bool find_readable(uint64_t line, Mask words);
  bool prepare_to_write(uint64_t line, Mask words);
  void prepare_to_write(const Targets& targets, uint64_t bytes);
  void replay_log();

  // Every write starts here, which keeps the summaries true. Gives the lanes that are left for a full check.
  Mask write_quickly(const Warp& warp, const Targets& targets, uint64_t bytes,
                     const PerLane<std::byte*>& values, Manner manner);

  // A cell is free if its earlier accesses are all behind a barrier or the thread's own. `kAllFree`
  // says that the summaries have shown so already.
  template <uint64_t kBytes, bool kAllFree>
  Mask overwrite_free_cells(const Warp& warp, const PlacedRequest& request, const PerLane<std::byte*>& values,
                            Manner manner);
  void note_stored(const PlacedRequest& request);

  void check_read(const Cell& cell, uint64_t offset, const Actor& reader);
  void land(Cell& cell, int thread, Stamp done);
  bool check_write(Cell& cell, Region region, const std::byte* value, const Actor& writer);
  void check_hidden(uint64_t offset, const Actor& actor, std::string_view does);
  bool hide_write(const Cell& cell, uint64_t offset, const Actor& atomic);
  bool is_harmless(LineId read, Manner write) const;
  void race(const Actor& actor, std::string_view does, uint64_t offset, Stamp other,
            std::string_view did) const;

  void note_read(Cell& cell, Stamp stamp) {
    latest_in_cells_ = std::max(latest_in_cells_, stamp.time);
    const auto in_my_warp = [&](Stamp other) { return (other.agent ^ stamp.agent) < kLanes; };
    if (cell.read.agent != stamp.agent && (!in_my_warp(cell.read) || in_my_warp(cell.earlier_read) ||
                                           cell.earlier_read.time < ordering_->last_barrier())) {
      cell.earlier_read = cell.read;
    }
    cell.read = stamp;
  }

  Block& block_;
  Ordering* ordering_;  // of the block whose access is being checked
  bool has_visitors_;   // then a barrier of this block is not after every earlier access, as the fast paths
                        // assume
  SharedHistory history_;
  std::vector<LineSummary> lines_;
  std::vector<LoggedRead> log_;
  Time latest_in_cells_ = 0;   // of the reads and echoes, which the summaries leave out
  std::vector<Write> hidden_;  // by word: of the writes that atomics have replaced, the likeliest to race
  View fenced_;                // the stores that a proxy fence has followed
};

}  // namespace gpumem::trace

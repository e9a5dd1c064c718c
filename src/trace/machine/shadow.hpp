#pragma once

// Who last wrote and read each part of shared memory: finds races, and reads of what nobody wrote.

#include <map>
#include <unordered_map>

#include "trace/machine/address_space.hpp"
#include "trace/machine/ordering.hpp"
#include "trace/machine/warp.hpp"

namespace gpumem::trace {

class Block;

enum class Manner : uint8_t {
  plain,
  atomic,
  ticket,    // as atomic, and its result tells its thread of all earlier ones
  monotone,  // as atomic, and a load that only tests its value first is no race: min, max, and, or, exch
  compare_and_swap,     // as atomic, and the plain read with which its loop starts is no race either
  asynchronous,         // in flight until settle()
  asynchronous_atomic,  // both
};

class Shadow {
 public:
  explicit Shadow(Block& block);

  void start_block();
  void forget() { std::ranges::fill(words_, Cell{}); }

  // Each acts on the lanes whose target is in shared memory, and adds any race to the block's findings.
  // A read gives true if it may have met an undefined value. The warp may be another block's.
  bool read(const Warp& warp, const Targets& targets, Region part, Manner manner);
  void write(const Warp& warp, const Targets& targets, uint64_t bytes, const PerLane<std::byte*>& values,
             Manner manner);  // also stores the values

  // An asynchronous read by lane 0, which must also follow a proxy fence.
  bool read_for_product(const Warp& warp, Region region);

  // What the agent `thread` started on `region` is done, and counts as an access by `agent` now.
  void settle(Region region, int thread, int agent);

  bool is_any_written(Region region);

  // Bulk copies and wgmma see an ordinary store only after fence.proxy.async, by its thread or by one that
  // follows it.
  void fence_proxy(const Warp& warp);
  void require_proxy_fence(const Warp& warp, int lane, Region region);

 private:
  // A word, or one byte of a word that is accessed in parts.
  struct alignas(32) Cell {
    Stamp write;
    Stamp read;
    Stamp earlier_read;             // by another thread, and of another warp where there is one
    Time logged = 0;                // of its latest read in log_
    Manner manner = Manner::plain;  // of the write
    bool split = false;             // the cells of its bytes speak for it
    bool echoed = false;            // see echoes_
    bool hides_a_write = false;     // see hidden_
  };

  struct Write {
    Stamp stamp;
    Manner manner = Manner::plain;
  };

  // A request whose reads are not yet in their cells. Most never get there: a barrier comes before any write.
  struct LoggedRead {
    PerLane<uint32_t> offsets;
    uint32_t bytes;
    Mask lanes;
    Stamp stamp;  // of lane 0
  };

  struct Actor {
    const Warp& warp;
    Stamp stamp;
    Manner manner;
  };

  template <class Visit>
  void for_each_cell(Region region, Visit visit);
  void split(uint64_t word);
  Actor actor(const Warp& warp, Manner manner) const;
  uint64_t offset_of(const std::byte* host) const;
  std::string place_of(uint64_t offset, const Warp& seen_from) const;
  std::string name_of(int agent, const Warp& seen_from) const;

  // The fast paths, for whole words whose earlier accesses are all behind a barrier. One says whether it
  // could take the request, and the other gives the lanes that are left.
  template <int kWords>
  bool read_quickly(const Warp& warp, const Targets& targets, uint64_t start);
  template <int kWords>
  Mask write_quickly(const Warp& warp, const Targets& targets, const PerLane<std::byte*>& values,
                     Manner manner);
  void replay_log();

  void check_read(const Cell& cell, uint64_t offset, const Actor& reader);
  void note_read(Cell& cell, Stamp stamp) const;
  bool check_write(Cell& cell, Region region, const std::byte* value, const Actor& writer);
  void check_hidden(uint64_t offset, const Actor& actor, std::string_view does);
  bool hide_write(const Cell& cell, uint64_t offset, const Actor& atomic);
  bool is_harmless(LineId read, Manner write) const;
  void race(const Actor& actor, std::string_view does, uint64_t offset, Stamp other,
            std::string_view did) const;

  Block& block_;
  Ordering* ordering_;  // of the block whose access is being checked
  bool has_visitors_;   // then a barrier of this block is not after every earlier access, as the fast paths
                        // assume
  std::vector<Cell> words_, bytes_;
  std::vector<LoggedRead> log_;
  std::unordered_map<const Cell*, std::map<int, Stamp>> echoes_;  // other threads that stored the same value
  std::vector<Write> hidden_;  // by word: of the writes that atomics have replaced, the likeliest to race
  View fenced_;                // the stores that a proxy fence has followed
};

}  // namespace gpumem::trace

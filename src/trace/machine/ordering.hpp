#pragma once

// Which accesses to memory are known to come before which: the vector clocks of one block's threads.
//
// A clock has an entry for each agent of the cluster. The threads come first, block by block. One agent then
// stands for all blocks outside the cluster, and the rest for hardware that works asynchronously: an mbarrier
// for the copies that it completes, and a warpgroup for its wgmma.

#include <map>
#include <span>
#include <vector>

#include "trace/machine/program.hpp"

namespace gpumem::trace {

using Time = uint32_t;
constexpr Time kInFlight = ~Time{0};  // an asynchronous copy that nobody has waited for
constexpr int kMostAsynchronousAgents = 7168;

struct Stamp {
  Time time = 0;
  uint16_t agent = 0;
  LineId line = 0;
};

// For each agent, a time: all that it did earlier is known. Missing entries are zero.
using View = std::vector<Time>;

void merge(View& into, std::span<const Time> from);

class Ordering {
 public:
  // All blocks of a grid share the `clock`.
  Ordering(Time& clock, int threads, int rank, int cluster_blocks);

  const int first_agent;  // that of this block's thread 0

  // What every thread of the block knows. Small, so that a loop can keep it in registers.
  struct Common {
    Time block_start;
    const Time* view;

    bool is_of_this_block(Stamp stamp) const { return stamp.time >= block_start; }
    bool knows(Stamp stamp) const { return stamp.time < view[stamp.agent]; }
  };

  Common common() const { return {block_start_, common_.data()}; }
  Time now() const { return now_; }
  Time tick() { return ++now_; }                              // later than all that has happened
  int other_blocks() const { return cluster_threads_; }       // their agent
  Time last_barrier() const { return common_[first_agent]; }  // of the whole block

  // Time runs on from block to block, which spares clearing stamps until the clock has to be set back.
  void start_block();
  void forget() { std::ranges::fill(common_, 0); }

  // `agent` is a thread of this block.
  bool precedes(Stamp stamp, int agent) const {
    return common().knows(stamp) || (stamp.agent == agent && stamp.time != kInFlight) ||
           has_learnt(stamp, agent - first_agent);
  }
  bool precedes_some_thread(Stamp stamp) const;

  // Adds to `view` what these lanes have done and know.
  void release(int warp, Mask lanes, View& view);
  void release(int agent, View& view);

  // Like release(), with what the whole block knows too: for a reader that cannot ask common().
  void release_all(int warp, Mask lanes, View& view);
  void acquire(int warp, Mask lanes, const View& view);

  // What atomic accesses to `word` of shared memory have released.
  View& view_at(uint64_t word) { return published_[word]; }

  void synchronize(int warp, Mask lanes);
  void synchronize_block();

 private:
  // Lanes that have learnt the same since the whole block last met.
  struct Group {
    Mask lanes = 0;
    View view;
  };

  bool has_learnt(Stamp stamp, int thread) const;

  Time& now_;
  int threads_, cluster_threads_;
  size_t known_agents_;  // common_ has only zeros after them
  Time block_start_ = 0;
  View common_;
  View scratch_;
  std::map<uint64_t, View> published_;
  std::vector<std::vector<Group>> groups_;  // of each warp
};

}  // namespace gpumem::trace

#pragma once

// Which accesses to memory are known to come before which: vector clocks for one block.
//
// An agent is a thread, an mbarrier on behalf of the copies that it completes, or the blocks that ran
// earlier.

#include <vector>

#include "trace/machine/program.hpp"

namespace gpumem::trace {

using Time = uint32_t;
constexpr Time kInFlight = ~Time{0};  // an asynchronous copy that nobody has waited for
constexpr int kMostAgents = 8192;

struct Stamp {
  Time time = 0;
  uint16_t agent = 0;
  LineId line = 0;
};

// For each agent, a time: all that it did earlier is known. Missing entries are zero.
using View = std::vector<Time>;

void merge(View& into, const View& from);

class Ordering {
 public:
  explicit Ordering(int threads);

  // What every thread of the block knows. Small, so that a loop can keep it in registers.
  struct Common {
    Time block_start;
    const Time* view;

    bool is_of_this_block(Stamp stamp) const { return stamp.time >= block_start; }
    bool knows(Stamp stamp) const { return stamp.time < view[stamp.agent]; }
  };

  Common common() const { return {block_start_, common_.data()}; }
  Time now() const { return now_; }
  Time tick() { return ++now_; }                    // later than all that has happened
  int earlier_blocks() const { return threads_; }   // their agent, after which the mbarriers' follow
  Time last_barrier() const { return common_[0]; }  // of the whole block

  // Time runs on from block to block, which spares clearing stamps. True if it had to start again.
  bool start_block();

  bool precedes(Stamp stamp, int thread) const {
    return common().knows(stamp) || (stamp.agent == thread && stamp.time != kInFlight) ||
           has_learnt(stamp, thread);
  }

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

  int threads_;
  Time now_ = 0;
  Time block_start_ = 0;
  View common_;
  View scratch_;
  std::map<uint64_t, View> published_;
  std::vector<std::vector<Group>> groups_;  // of each warp
};

}  // namespace gpumem::trace

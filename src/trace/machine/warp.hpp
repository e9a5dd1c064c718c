#pragma once

// A warp's registers, and the paths into which its lanes have split.
//
// The path that comes first in the program runs until it catches up with another, and the two merge. As
// decode/flow.hpp puts every block after all that lead to it, lanes rejoin as early as they can.

#include <span>

#include "trace/machine/doubts.hpp"
#include "trace/machine/ordering.hpp"

namespace gpumem::trace {

class Block;

// Who came to a barrier or to an instruction such as shfl.sync.
struct Meeting {
  Mask lanes = 0;     // of this warp
  uint32_t ayes = 0;  // of a reducing barrier: the threads whose predicate was true
  uint32_t noes = 0;
};

// What lanes do at the moment when their wait ends.
using Sequel = std::function<void(Warp&, const Meeting&)>;

class Warp {
 public:
  Warp(Block& owner, int number);

  Block& block;
  const int index;
  Mask active = 0;            // the lanes that the current step applies to
  Register offered{};         // what each lane brought to its last meeting
  uint32_t last_meeting = 0;  // its time, as ordering.hpp counts
  Doubts doubts;

  Register& operator[](Reg reg) { return registers_[reg]; }
  int thread(int lane) const { return index * kLanes + lane; }
  int agent(int lane) const { return first_agent_ + lane; }  // see ordering.hpp
  Mask live() const { return live_; }
  Mask exited() const { return present_ & ~live_; }
  uint32_t step() const { return path_.next - 1; }
  LineId line() const { return steps_[path_.next - 1].line; }
  uint64_t frame() const { return path_.call ? path_.call->frame : 0; }
  uint64_t stack_top() const;

  // Adds to `view` what these lanes have done and know, for any thread of the cluster to acquire.
  void release(Mask lanes, View& view) const;

  // Block::describe(), at the current line.
  std::string describe(int lane, std::string_view does) const;

  void start();

  // Runs until every path waits, or the warp has had its share of time. False if nothing could run.
  bool take_turn();

  // Like describe(), between turns, for the thread that is furthest behind. The warp cannot go on after it.
  std::string describe_position(std::string_view does);

  // These move the active lanes.
  void jump(uint32_t label);
  void exit();
  void call(const Routine& callee, std::span<const Region> arguments, std::span<const Region> results);
  void return_to_caller();
  void wait_at_barrier(int barrier, const Sequel& sequel);
  void meet(Mask members, const Sequel& sequel);  // waits for the members that have not exited

  // Lets the lanes that wait at `barrier` go on, and gives them.
  Mask pass_barrier(int barrier, const Meeting& meeting);

  // Notes a read that a spin loop may be waiting on. If it keeps seeing the same, other warps get their turn,
  // and after `patience` times so do the lanes that were waiting to rejoin this path.
  void poll(uint64_t seen, uint32_t patience);
  void stop_polling() { last_seen_ = 0; }

 private:
  struct Call {
    std::shared_ptr<const Call> caller;
    const Routine* callee = nullptr;
    uint32_t depth = 0;
    uint32_t return_to = 0;
    uint64_t frame = 0;
    std::span<const Region> results;  // in the caller's frame
    std::vector<Register> saved;      // of an earlier call of the same routine
  };

  enum class State { ready, resting, meeting, at_barrier };

  struct Path {
    uint32_t next = 0;  // step
    Mask lanes = 0;
    State state = State::ready;
    uint32_t awaited = 0;  // the members of a meeting, or the number of a barrier
    const Sequel* sequel = nullptr;
    std::shared_ptr<const Call> call;
  };

  Path& split_off(State state);
  void resume(Path& path, const Meeting& meeting);
  void finish_meetings();
  bool choose_path();
  void run_path();
  void end_turn();
  void wake_resting_paths();
  void copy_in_stack(uint64_t to, uint64_t from, uint64_t bytes);

  const Program& program_;
  const Step* steps_;
  int first_agent_;
  std::vector<Register> registers_;
  Mask present_;  // a block's last warp may be short of lanes
  Mask live_ = 0;
  Path path_;  // the one that runs
  std::vector<Path> others_;
  uint32_t stop_at_ = 0;
  uint64_t turn_ends_at_ = 0;  // in instructions of the block
  uint64_t last_seen_ = 0;
  uint32_t repeats_ = 0;
};

}  // namespace gpumem::trace

#include "trace/machine/warp.hpp"

#include "trace/machine/block.hpp"
#include "util/units.hpp"

namespace gpumem::trace {
namespace {

constexpr uint64_t kInstructionsPerTurn = 1 << 16;
constexpr uint32_t kDeepestCall = 1024;

}  // namespace

Warp::Warp(Block& owner, int number)
    : block(owner),
      index(number),
      program_(owner.program),
      steps_(program_.steps.data()),
      first_agent_(owner.ordering.first_agent + thread(0)),
      registers_(program_.registers),
      present_(model::first_lanes(std::min(block.threads - thread(0), kLanes))) {
  for (const Preset& preset : program_.presets) {
    for (int lane = 0; lane < kLanes; ++lane) registers_[preset.reg].set(lane, preset.value(*this, lane));
  }
}

uint64_t Warp::stack_top() const {
  return frame() + (path_.call ? *path_.call->callee : program_.routines[0]).frame_bytes;
}

void Warp::release(Mask lanes, View& view) const {
  if (program_.reaches_other_blocks) return block.ordering.release_all(index, lanes, view);
  block.ordering.release(index, lanes, view);
}

std::string Warp::describe(int lane, std::string_view does) const {
  return block.describe(thread(lane), line(), does);
}

std::string Warp::describe_position(std::string_view does) {
  path_ = *std::ranges::min_element(others_, {},
                                    [](const Path& path) { return std::pair(path.state, path.next); });
  if (path_.state <= State::resting) ++path_.next;  // a waiting path is already past its step
  return describe(first_lane(path_.lanes), does);
}

void Warp::start() {
  live_ = present_;
  last_meeting = 0;
  doubts.clear();
  others_.assign(1, {.lanes = live_});
  stop_polling();
}

bool Warp::take_turn() {
  turn_ends_at_ = block.instructions + kInstructionsPerTurn;
  bool ran = false;
  while (block.instructions < turn_ends_at_ && choose_path()) {
    run_path();
    if (path_.lanes != 0) others_.push_back(path_);
    ran = true;
  }
  return ran;
}

bool Warp::choose_path() {
  finish_meetings();
  if (!std::ranges::contains(others_, State::ready, &Path::state)) wake_resting_paths();
  const auto first = std::ranges::min_element(others_, {}, [](const Path& path) {
    return std::tuple(path.state, path.call ? ~path.call->depth : ~0U, path.next);
  });
  if (first == others_.end() || first->state != State::ready) return false;

  path_ = *first;
  stop_at_ = ~0U;
  std::erase_if(others_, [&](const Path& other) {
    if (other.state != State::ready || other.call != path_.call) return false;
    if (other.next == path_.next) {
      path_.lanes |= other.lanes;
    } else {
      stop_at_ = std::min(stop_at_, other.next);
    }
    return other.next == path_.next;
  });
  return true;
}

void Warp::run_path() {
  while (path_.next < stop_at_) {
    const Step& step = steps_[path_.next++];
    block.instructions += static_cast<uint64_t>(step.starts_instruction);
    if (doubts.any() && step.starts_instruction) doubts.follow(*this, step.flow, path_.lanes);
    active = path_.lanes;
    if (step.guard != kNoReg) active &= registers_[step.guard].true_lanes() ^ step.guard_inversion;
    if (active == 0) continue;
    step.function != nullptr ? step.function(registers_.data(), step.operands, active) : step.run(*this);
  }
}

void Warp::end_turn() {
  turn_ends_at_ = 0;
  stop_at_ = 0;
}

Warp::Path& Warp::split_off(State state) {
  path_.lanes &= ~active;
  stop_at_ = 0;
  return others_.emplace_back(Path{.next = path_.next, .lanes = active, .state = state, .call = path_.call});
}

void Warp::jump(uint32_t label) {
  if (block.instructions >= turn_ends_at_) end_turn();
  (active == path_.lanes ? path_ : split_off(State::ready)).next = program_.labels[label];
}

void Warp::exit() {
  live_ &= ~active;
  path_.lanes &= ~active;
  stop_at_ = 0;
  block.barriers.notice_exit(*this);
  block.cluster.notice_exit();
}

void Warp::copy_in_stack(uint64_t to, uint64_t from, uint64_t bytes) {
  for (const int lane : LanesOf{active}) {
    std::byte* stack = block.memory.stack(thread(lane));
    std::memmove(stack + to, stack + from, bytes);
  }
}

void Warp::call(const Routine& callee, std::span<const Region> arguments, std::span<const Region> results) {
  Call call{path_.call,
            &callee,
            path_.call ? path_.call->depth + 1 : 1,
            path_.next,
            round_up(stack_top(), kFrameAlignment),
            results};
  if (call.depth > kDeepestCall || call.frame + callee.frame_bytes > program_.stack_bytes) {
    throw Failure(describe(first_lane(active), "overflows its stack"));
  }
  if (!std::ranges::equal(arguments, callee.parameters, {}, &Region::bytes, &Region::bytes) ||
      !std::ranges::equal(results, callee.results, {}, &Region::bytes, &Region::bytes)) {
    throw Defect(describe(first_lane(active), "calls a function with arguments that do not fit it"));
  }
  for (size_t i = 0; i < arguments.size(); ++i) {
    copy_in_stack(call.frame + callee.parameters[i].address, frame() + arguments[i].address,
                  arguments[i].bytes);
  }
  for (const Call* outer = path_.call.get(); outer != nullptr && call.saved.empty();
       outer = outer->caller.get()) {
    if (outer->callee != &callee) continue;
    call.saved.assign(&registers_[callee.first_register], &registers_[callee.frame_register] + 1);
  }
  for (const int lane : LanesOf{active}) registers_[callee.frame_register].set(lane, call.frame);

  Path& path = split_off(State::ready);
  path.next = callee.entry;
  path.call = std::make_shared<const Call>(std::move(call));
}

void Warp::return_to_caller() {
  if (!path_.call) return exit();
  const Call& call = *path_.call;
  const uint64_t outer_frame = call.caller ? call.caller->frame : 0;
  for (size_t i = 0; i < call.results.size(); ++i) {
    copy_in_stack(outer_frame + call.results[i].address, call.frame + call.callee->results[i].address,
                  call.results[i].bytes);
  }
  for (size_t i = 0; i < call.saved.size(); ++i) {
    registers_[call.callee->first_register + i].assign(call.saved[i], active, true);
  }
  Path& path = split_off(State::ready);
  path.next = call.return_to;
  path.call = call.caller;
}

void Warp::wait_at_barrier(int barrier, const Sequel& sequel) {
  Path& path = split_off(State::at_barrier);
  path.awaited = barrier;
  path.sequel = &sequel;
}

void Warp::resume(Path& path, const Meeting& meeting) {
  path.state = State::ready;
  active = path.lanes;
  if (*path.sequel) (*path.sequel)(*this, meeting);
}

Mask Warp::pass_barrier(int barrier, const Meeting& meeting) {
  const Mask before = active;  // another warp's arrival is no step of this one
  Mask waited = 0;
  for (Path& path : others_) {
    if (path.state != State::at_barrier || std::cmp_not_equal(path.awaited, barrier)) continue;
    waited |= path.lanes;
    resume(path, meeting);
  }
  active = before;
  return waited;
}

void Warp::meet(Mask members, const Sequel& sequel) {
  if ((members & live_ & ~active) != 0) {
    Path& path = split_off(State::meeting);
    path.awaited = members;
    path.sequel = &sequel;
  } else if (sequel) {
    sequel(*this, {active});
  }
}

// Lanes may meet from different instructions, as when both sides of a branch call __syncwarp().
void Warp::finish_meetings() {
  Mask met = 0;
  for (const Path& path : others_) met |= path.state == State::meeting ? path.lanes : 0;
  for (Mask before = 0; met != before;) {
    before = met;
    for (const Path& path : others_) {
      if ((path.awaited & live_ & ~met) != 0) met &= ~path.lanes;
    }
  }
  for (Path& path : others_) {
    if ((path.lanes & met) != 0) resume(path, {met});
  }
}

void Warp::poll(uint64_t seen, uint32_t patience) {
  seen = hash(seen, path_.next);
  repeats_ = std::exchange(last_seen_, seen) == seen ? repeats_ + 1 : 0;
  if (repeats_ == 0) return;
  end_turn();
  if (repeats_ % patience != 0) return;
  wake_resting_paths();
  split_off(State::resting);
}

void Warp::wake_resting_paths() {
  for (Path& path : others_) {
    if (path.state == State::resting) path.state = State::ready;
  }
}

}  // namespace gpumem::trace

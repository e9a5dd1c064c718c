#include "trace/machine/global_shadow.hpp"

#include <fmt/format.h>

#include "trace/machine/grid.hpp"

namespace gpumem::trace {
namespace {

constexpr uint64_t kWidestCell = 16;

bool is_load(GlobalOp op) { return op <= GlobalOp::strong_load; }
bool is_atomic(GlobalOp op) { return op >= GlobalOp::atomic; }
bool is_strong(GlobalOp op) { return op == GlobalOp::strong_load || op >= GlobalOp::volatile_store; }

AccessHistory::Plane plane_of(GlobalOp op) {
  return is_load(op) ? AccessHistory::loads : is_atomic(op) ? AccessHistory::atomics : AccessHistory::stores;
}

}  // namespace

GlobalShadow::GlobalShadow(Block& block) : block_(block), history_(block.grid.history) {}

void GlobalShadow::start_block(uint64_t weight) {
  record_ = history_.blocks.size();
  history_.blocks.push_back({block_.number, weight, block_.ordering.first_agent});
  block_start_ = block_.ordering.now();
  fenced_.clear();
  signalled_.clear();
  fenced_warps_ = 0;
  has_news_ = has_read_signals_ = false;
}

void GlobalShadow::start_turn() {
  if (!history_.is_turn_of(record_)) history_.start_turn(record_, turn_start_ = block_.ordering.tick());
}

bool GlobalShadow::precedes(Mark earlier, const Actor& actor) const {
  const Ordering& ordering = block_.ordering;
  const auto knows = [&](int agent) {
    return ordering.precedes({earlier.time, static_cast<uint16_t>(agent)},
                             ordering.first_agent + actor.mark.thread);
  };
  if (is_of_this_block(earlier)) {
    // A warp's requests reach memory in order once a shuffle or a vote has brought its lanes together.
    const bool has_met =
        earlier.thread / kLanes == actor.warp.index && earlier.time < actor.warp.last_meeting;
    return has_met || knows(ordering.first_agent + earlier.thread);
  }
  const bool is_of_cluster =
      earlier.time >= block_start_ &&
      history_.block_of(earlier) - (record_ - block_.rank) < block_.cluster.blocks.size();
  if (is_of_cluster && knows(block_of(earlier).first_agent + earlier.thread)) return true;
  if (!history_.has_handed_over || !knows(ordering.other_blocks())) return false;
  const BlockRecord& block = block_of(earlier);
  const auto more = std::ranges::lower_bound(block.published_more, std::pair<int, Time>(+earlier.thread, 0));
  return earlier.time < (more != block.published_more.end() && more->first == earlier.thread
                             ? more->second
                             : block.published);
}

// A signal is no part of what it hands over, but a thread that has read it follows it. A volatile
// store after such a read may be the second half of a lost update, so it gets no such credit.
bool GlobalShadow::has_seen(Mark earlier, Mark latest_load, const Actor& actor) const {
  return !is_load(earlier.op) && is_strong(earlier.op) && latest_load.op == GlobalOp::strong_load &&
         is_of_this_block(latest_load) && latest_load.time >= earlier.time && precedes(latest_load, actor) &&
         actor.mark.op != GlobalOp::volatile_store;
}

bool GlobalShadow::follows_a_fence(Mark mark) const {
  if (is_of_this_block(mark)) return (fenced_warps_ & bit(mark.thread / kLanes)) != 0;
  const BlockRecord& block = block_of(mark);
  return block.published > 0 || !block.published_more.empty();
}

// Whether the outcome could depend on which of two unordered accesses comes first.
bool GlobalShadow::conflicts(Mark earlier, Mark now) const {
  if (is_strong(earlier.op) && is_strong(now.op)) {
    // A store that starts a sum must come before what is added to it, however strong it is.
    if (plane_of(earlier.op) == stores && now.op == GlobalOp::atomic) return true;
    // Volatile stores are signals after a fence, and lost updates without one.
    return earlier.op == GlobalOp::volatile_store && now.op == earlier.op && now.changed &&
           !follows_a_fence(earlier);
  }
  if (!is_load(earlier.op) && !is_load(now.op)) return now.changed;
  const auto [load, write] = is_load(now.op) ? std::pair(now, earlier) : std::pair(earlier, now);
  if (!write.changed || write.op == GlobalOp::compare_and_swap) return false;
  const bool only_spares_work = write.op == GlobalOp::monotone || write.op == GlobalOp::atomic_store ||
                                write.op == GlobalOp::uniform_store;
  return !(only_spares_work && block_.program.lines[load.line].is_test);
}

void GlobalShadow::race(const Actor& actor, Address address, Mark earlier) {
  const bool is_here = is_of_this_block(earlier);
  block_.findings.add_race(!is_here || earlier.thread / kLanes != actor.warp.index, [&] {
    const auto verb = [](GlobalOp op, const char* load, const char* store, const char* atomic) {
      return is_load(op) ? load : is_atomic(op) ? atomic : store;
    };
    return block_.describe(
        actor.mark.thread, actor.mark.line,
        fmt::format("{} {}, which {}{} {} at {} with no {} in between: a race",
                    verb(actor.mark.op, "reads", "writes", "atomically updates"),
                    block_.memory.describe_global(address), block_.thread_name(earlier.thread),
                    is_here ? "" : " of " + block_.name_of(block_of(earlier).index),
                    verb(earlier.op, "read", "wrote", "atomically updated"),
                    block_.program.lines[earlier.line].name(), is_here ? "barrier" : "fence and signal"));
  });
}

void GlobalShadow::check(const Page& page, size_t cell, Address address, Actor& actor) {
  const bool reads = is_load(actor.mark.op);
  // Where several threads stored one value, a reader may follow any of them, and only two are known.
  const bool is_echoed = page.mark(stores + 1, cell).time != 0;
  for (const int plane : LanesOf{page.planes_in_use & (reads ? -bit(stores) : kAllLanes)}) {
    const Mark earlier = page.planes[plane][cell];
    if (earlier.time == 0) continue;
    if (plane >= stores && !is_of_this_block(earlier))
      actor.latest_signal = std::max(actor.latest_signal, earlier.time);
    if (reads && is_echoed && !is_atomic(earlier.op)) continue;
    if (conflicts(earlier, actor.mark) && !precedes(earlier, actor) &&
        !has_seen(earlier, page.mark(loads, cell), actor))
      race(actor, address, earlier);
  }
}

void GlobalShadow::record(Page& page, size_t cell, const Actor& actor) {
  Mark mark = actor.mark;
  const int plane = plane_of(mark.op);
  const auto slot = [&](int index) -> Mark& { return history_.accesses.slot(page, index, cell); };
  const Mark latest = slot(plane);
  const bool is_unordered = latest.time != 0 && !precedes(latest, actor);
  if (is_unordered || latest.thread == mark.thread) mark.changed = mark.changed || latest.changed;
  slot(plane) = mark;

  if (mark.op == GlobalOp::ticket || (plane == stores && actor.mark.changed)) {
    if (page.planes[plane + 1] != nullptr) slot(plane + 1) = Mark();
  } else if (is_unordered) {
    const auto hazard = [&](Mark other) {
      if (other.time == 0) return -1;
      const int distance =
          !is_of_this_block(other) ? 2 : static_cast<int>(other.thread / kLanes != actor.warp.index);
      return distance + (other.op == GlobalOp::strong_load ? 0 : 3);
    };
    if (Mark& earlier = slot(plane + 1); hazard(latest) > hazard(earlier) || precedes(earlier, actor))
      earlier = latest;
  }
}

// `value` is what a write is about to store.
void GlobalShadow::access_cells(Actor& actor, Region region, const std::byte* value) {
  const uint64_t alignment = uint64_t{1} << std::countr_zero(region.address | region.bytes | kWidestCell);
  for (Address at = region.address; at < region.end();) {
    Page& page = history_.accesses.page_at(at, alignment);
    const size_t cell = page.cell_at(at);
    actor.mark.changed = value != nullptr && std::memcmp(reinterpret_cast<const void*>(at),
                                                         value + (at - region.address), page.cell_bytes) != 0;
    check(page, cell, at, actor);
    record(page, cell, actor);
    at += page.cell_bytes;
  }
}

// The marks of this kind of access for the page at `address`, if it has no other kind, and cells of that
// size.
inline Mark* GlobalShadow::only_marks(Address address, uint64_t cell_bytes, GlobalOp op) {
  Page& page = history_.accesses.page_at(address, cell_bytes);
  const bool is_simple = page.cell_bytes == cell_bytes && (page.planes_in_use & ~bit(plane_of(op))) == 0;
  return is_simple ? &history_.accesses.slot(page, plane_of(op), 0) : nullptr;
}

// The common case is quick: each lane's access is one cell, which nobody has accessed before. Lanes that
// follow each other in one page are taken together. Gives the lanes that are left.
template <uint64_t kBytes>
Mask GlobalShadow::mark_fresh_cells(const Actor& actor, const Targets& targets, uint64_t offset,
                                    const PerLane<std::byte*>* values) {
  const Mark mark = actor.mark;
  const int first_thread = actor.warp.thread(0);
  const bool is_one_run = targets.watched == kAllLanes && are_consecutive(targets.host, kBytes);
  for (Mask rest = targets.watched; rest != 0;) {
    const int first = first_lane(rest);
    std::byte* host = targets.host[first] + offset;
    const auto at = reinterpret_cast<Address>(host);
    Mark* marks = only_marks(at, kBytes, mark.op);
    if (marks == nullptr) return rest;
    const size_t cell = at % AccessHistory::kPageBytes / kBytes;
    const int count =
        is_one_run ? std::min<int>(kLanes - first, AccessHistory::kPageBytes / kBytes - cell) : 1;
    Time any = 0;
    for (int i = 0; i < count; ++i) any |= marks[cell + i].time;
    if (any != 0) return rest;
    for (int i = 0; i < count; ++i, host += kBytes) {
      const bool changes = values != nullptr && std::memcmp(host, (*values)[first + i], kBytes) != 0;
      marks[cell + i] = mark.by(first_thread + first + i, changes);
      if (values != nullptr) std::memcpy(host, (*values)[first + i], kBytes);
    }
    rest &= ~model::first_lanes(first + count);
  }
  return 0;
}

void GlobalShadow::access(Actor& actor, const Targets& targets, Region part,
                          const PerLane<std::byte*>* values) {
  Mask lanes = targets.watched;
  switch (part.bytes) {
    case 2: lanes = mark_fresh_cells<2>(actor, targets, part.address, values); break;
    case 4: lanes = mark_fresh_cells<4>(actor, targets, part.address, values); break;
    case 8: lanes = mark_fresh_cells<8>(actor, targets, part.address, values); break;
    case 16: lanes = mark_fresh_cells<16>(actor, targets, part.address, values); break;
    default: break;
  }
  for (const int lane : LanesOf{lanes}) {
    std::byte* host = targets.host[lane] + part.address;
    const std::byte* value = values != nullptr ? (*values)[lane] : nullptr;
    actor.mark.thread = actor.warp.thread(lane);
    access_cells(actor, {reinterpret_cast<Address>(host), part.bytes}, value);
    if (value != nullptr) std::memcpy(host, value, part.bytes);  // which the next lane may repeat
  }
}

void GlobalShadow::acquire(const Actor& actor, Mask lanes) {
  if (!block_.program.has_fences) return;
  Ordering& ordering = block_.ordering;
  ordering.acquire(actor.warp.index, lanes, signalled_);
  if (actor.latest_signal == 0) return;
  View view(ordering.other_blocks() + 1);
  view.back() = actor.latest_signal + 1;
  ordering.acquire(actor.warp.index, lanes, view);
}

void GlobalShadow::read(Warp& warp, const Targets& targets, Region part, GlobalOp op) {
  Actor actor{warp, {.time = block_.ordering.now(), .line = warp.line(), .op = op}};
  access(actor, targets, part, nullptr);
  has_read_signals_ |= op == GlobalOp::strong_load;
  if (op == GlobalOp::strong_load || block_.program.lines[warp.line()].is_test)
    acquire(actor, targets.watched);
}

void GlobalShadow::write(Warp& warp, const Targets& targets, uint64_t bytes,
                         const PerLane<std::byte*>& values, GlobalOp op) {
  if (has_news_) publish();
  Actor actor{warp, {.time = block_.ordering.now(), .line = warp.line(), .op = op}};
  access(actor, targets, {0, bytes}, &values);
  if (op == GlobalOp::ticket || op == GlobalOp::compare_and_swap)
    has_read_signals_ = history_.has_used_an_atomics_result = true;
  if (op > GlobalOp::atomic) acquire(actor, targets.watched);
  if (is_strong(op) && (fenced_warps_ & bit(warp.index)) != 0)
    block_.ordering.release(warp.index, targets.watched, signalled_);
}

void GlobalShadow::fence(const Warp& warp, bool beyond_block) {
  fenced_warps_ |= bit(warp.index);
  if (!beyond_block) return;
  block_.ordering.release_all(warp.index, warp.active, fenced_);
  has_news_ = true;
}

void GlobalShadow::publish() {
  const std::span<const Time> times(fenced_.data() + block_.ordering.first_agent, block_.threads);
  BlockRecord& block = history_.blocks[record_];
  block.published = std::ranges::min(times);
  block.published_more.clear();
  for (int thread = 0; thread < block_.threads; ++thread) {
    if (times[thread] > block.published) block.published_more.emplace_back(thread, times[thread]);
  }
  has_news_ = false;
  history_.has_handed_over = true;
}

}  // namespace gpumem::trace

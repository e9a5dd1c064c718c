#include "trace/machine/global_shadow.hpp"

#include <fmt/core.h>

#include "trace/machine/block.hpp"
#include "util/units.hpp"

namespace gpumem::trace {
namespace {

constexpr uint64_t kWidestCell = 16;
constexpr uint64_t kLongestHistory = 2 * kGiB;  // past this, races with the earliest blocks go unseen

bool is_load(GlobalOp op) { return op <= GlobalOp::strong_load; }
bool is_atomic(GlobalOp op) { return op >= GlobalOp::atomic; }
bool is_strong(GlobalOp op) { return op == GlobalOp::strong_load || op >= GlobalOp::volatile_store; }

AccessHistory::Plane plane_of(GlobalOp op) {
  return is_load(op) ? AccessHistory::loads : is_atomic(op) ? AccessHistory::atomics : AccessHistory::stores;
}

}  // namespace

void GlobalShadow::start_block(uint64_t weight) {
  if (history_.bytes() > kLongestHistory) forget();
  blocks_.push_back({block_.ordering.common().block_start, block_.number, weight});
  fenced_.clear();
  signalled_.clear();
  fenced_warps_ = 0;
  has_news_ = has_read_signals_ = false;
}

void GlobalShadow::forget() {
  history_.clear();
  blocks_.clear();
}

const GlobalShadow::BlockRecord& GlobalShadow::block_of(Mark mark) const {
  return *std::prev(std::ranges::upper_bound(blocks_, mark.time, {}, &BlockRecord::start));
}

bool GlobalShadow::precedes(Mark earlier, const Actor& actor) const {
  const Ordering& ordering = block_.ordering;
  const int thread = actor.mark.thread;
  if (is_of_this_block(earlier)) {
    // A warp's requests reach memory in order once a shuffle or a vote has brought its lanes together.
    const bool has_met =
        earlier.thread / kLanes == actor.warp.index && earlier.time < actor.warp.last_meeting;
    return has_met || ordering.precedes({earlier.time, earlier.thread}, thread);
  }
  if (!has_handed_over_ ||
      !ordering.precedes({earlier.time, static_cast<uint16_t>(ordering.earlier_blocks())}, thread))
    return false;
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
  const auto slot = [&](int index) -> Mark& { return history_.slot(page, index, cell); };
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
    Page& page = history_.page_at(at, alignment);
    const size_t cell = page.cell_at(at);
    actor.mark.changed = value != nullptr && std::memcmp(reinterpret_cast<const void*>(at),
                                                         value + (at - region.address), page.cell_bytes) != 0;
    check(page, cell, at, actor);
    record(page, cell, actor);
    at += page.cell_bytes;
  }
}

// With kBytes known, the common case is quick: a lane's access is one cell, which nobody has accessed before.
template <uint64_t kBytes>
void GlobalShadow::access_each(Actor& actor, const Targets& targets, Region part,
                               const PerLane<std::byte*>* values) {
  const int plane = plane_of(actor.mark.op);
  const uint64_t bytes = kBytes != 0 ? kBytes : part.bytes;
  Mark mark = actor.mark;
  for (const int lane : LanesOf{targets.watched}) {
    std::byte* host = targets.host[lane] + part.address;
    const std::byte* value = values != nullptr ? (*values)[lane] : nullptr;
    const auto at = reinterpret_cast<Address>(host);
    mark.thread = actor.warp.thread(lane);
    Mark* only_mark = nullptr;
    if constexpr (kBytes != 0) {
      Page& page = history_.page_at(at, kBytes);
      if (page.cell_bytes == kBytes && (page.planes_in_use & ~bit(plane)) == 0)
        only_mark = &history_.slot(page, plane, page.cell_at(at));
    }
    if (only_mark != nullptr && only_mark->time == 0) {
      mark.changed = value != nullptr && std::memcmp(host, value, bytes) != 0;
      *only_mark = mark;
    } else {
      actor.mark = mark;
      access_cells(actor, {at, bytes}, value);
    }
    if (value != nullptr) std::memcpy(host, value, bytes);  // which the next lane may repeat
  }
}

void GlobalShadow::access(Actor& actor, const Targets& targets, Region part,
                          const PerLane<std::byte*>* values) {
  switch (part.bytes) {
    case 2: return access_each<2>(actor, targets, part, values);
    case 4: return access_each<4>(actor, targets, part, values);
    case 8: return access_each<8>(actor, targets, part, values);
    case 16: return access_each<16>(actor, targets, part, values);
    default: return access_each<0>(actor, targets, part, values);
  }
}

void GlobalShadow::acquire(const Actor& actor, Mask lanes) {
  if (!block_.program.has_fences) return;
  Ordering& ordering = block_.ordering;
  ordering.acquire(actor.warp.index, lanes, signalled_);
  if (actor.latest_signal == 0) return;
  View view(ordering.earlier_blocks() + 1);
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
  if (op == GlobalOp::ticket || op == GlobalOp::compare_and_swap) has_read_signals_ = has_taken_turns_ = true;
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
  const std::span<const Time> times(fenced_.data(), block_.threads);
  BlockRecord& block = blocks_.back();
  block.published = std::ranges::min(times);
  block.published_more.clear();
  for (int thread = 0; thread < block_.threads; ++thread) {
    if (times[thread] > block.published) block.published_more.emplace_back(thread, times[thread]);
  }
  has_news_ = false;
  has_handed_over_ = true;
}

// What is updated atomically, or may be handed to a block that did not run, is not final. Nor is anything
// once an atomic's result was used, since that depends on which other blocks ran.
Sample::Written GlobalShadow::written_in(Region buffer) const {
  const auto add = [](std::vector<Region>& parts, Region part) {
    if (parts.empty() || parts.back().end() != part.address) parts.push_back({part.address, 0});
    parts.back().bytes += part.bytes;
  };
  Sample::Written written;
  std::vector<uint64_t> by_block(blocks_.size());
  for (const auto& [start, page] : history_.pages_in(buffer)) {
    for (size_t cell = 0; cell < AccessHistory::kPageBytes / page->cell_bytes; ++cell) {
      const Mark store = page->mark(stores, cell), atomic = page->mark(atomics, cell);
      if (store.time == 0 && atomic.time == 0) continue;
      const BlockRecord& block = block_of(store.time != 0 ? store : atomic);
      by_block[&block - blocks_.data()] += page->cell_bytes;
      if (atomic.time != 0 || store.op == GlobalOp::atomic_store || has_handed_over_ || has_taken_turns_)
        continue;
      const Region part{start - buffer.address + cell * page->cell_bytes, page->cell_bytes};
      add(written.final_parts, part);
      if (&block == &blocks_.front() || &block == &blocks_.back()) add(written.of_end_blocks, part);
    }
  }
  for (size_t i = 0; i < blocks_.size(); ++i) {
    written.estimated_bytes += static_cast<double>(by_block[i] * blocks_[i].weight);
    if (i + 1 < blocks_.size() && by_block[i] != by_block[0]) written.is_even = false;
  }
  return written;
}

}  // namespace gpumem::trace

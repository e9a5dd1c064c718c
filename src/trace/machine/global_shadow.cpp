#include "trace/machine/global_shadow.hpp"

#include <fmt/core.h>

#include "core/units.hpp"
#include "trace/machine/block.hpp"

namespace gpumem::trace {
namespace {

constexpr uint64_t kWidestCell = 16;
constexpr uint64_t kMostMarks = 2 * kGiB / 8;  // past this, races with the earliest blocks go unseen

bool is_load(GlobalOp op) { return op <= GlobalOp::strong_load; }
bool is_atomic(GlobalOp op) { return op >= GlobalOp::atomic; }
bool is_strong(GlobalOp op) { return op == GlobalOp::strong_load || op >= GlobalOp::volatile_store; }

}  // namespace

void GlobalShadow::start_block(uint64_t weight) {
  if (marks_ > kMostMarks) forget();
  blocks_.push_back({block_.ordering.common().block_start, block_.number, weight});
  fenced_.clear();
  signalled_.clear();
  fenced_warps_ = 0;
  has_news_ = has_read_signals_ = false;
}

void GlobalShadow::forget() {
  pages_.clear();
  blocks_.clear();
  last_page_ = {};
  marks_ = 0;
}

GlobalShadow::Page& GlobalShadow::page_at(Address address, uint64_t cell_bytes) {
  const Address start = address / kPageBytes * kPageBytes;
  if (last_page_.first != start) last_page_ = {start, &pages_.try_emplace(start, cell_bytes).first->second};
  Page& page = *last_page_.second;
  if (cell_bytes >= page.cell_bytes) return page;

  const uint64_t parts = page.cell_bytes / cell_bytes;
  for (std::vector<Mark>& plane : page.planes) {
    marks_ += plane.size() * (parts - 1);
    plane.resize(plane.size() * parts);
    for (size_t cell = plane.size(); cell-- > 0;) plane[cell] = plane[cell / parts];
  }
  page.cell_bytes = cell_bytes;
  return page;
}

const GlobalShadow::BlockRecord& GlobalShadow::block_of(Mark mark) const {
  return *std::prev(std::ranges::upper_bound(blocks_, mark.time, {}, &BlockRecord::start));
}

bool GlobalShadow::precedes(Mark earlier, const Actor& actor) const {
  const Ordering& ordering = block_.ordering;
  const int thread = actor.mark.thread;
  if (earlier.time >= blocks_.back().start) {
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

// Whether the outcome could depend on which of two unordered accesses comes first.
bool GlobalShadow::conflicts(Mark earlier, Mark now) const {
  if (is_strong(earlier.op) && is_strong(now.op)) {
    // Volatile stores are signals in a program that fences, and lost updates in one that does not.
    return earlier.op == GlobalOp::volatile_store && now.op == earlier.op && now.changed &&
           !block_.program.has_fences;
  }
  if (!is_load(earlier.op) && !is_load(now.op)) return now.changed;
  const auto [load, write] = is_load(now.op) ? std::pair(now, earlier) : std::pair(earlier, now);
  if (!write.changed || write.op == GlobalOp::compare_and_swap) return false;
  const bool only_spares_work = write.op == GlobalOp::monotone || write.op == GlobalOp::uniform_store;
  return !(only_spares_work && block_.program.lines[load.line].is_test);
}

void GlobalShadow::race(const Actor& actor, Address address, Mark earlier) {
  const bool is_of_this_block = earlier.time >= blocks_.back().start;
  block_.findings.add_race(!is_of_this_block || earlier.thread / kLanes != actor.warp.index, [&] {
    const auto verb = [](GlobalOp op, const char* load, const char* store, const char* atomic) {
      return is_load(op) ? load : is_atomic(op) ? atomic : store;
    };
    return block_.describe(
        actor.mark.thread, actor.mark.line,
        fmt::format("{} {}, which {}{} {} at {} with no {} in between: a race",
                    verb(actor.mark.op, "reads", "writes", "atomically updates"),
                    block_.memory.describe_global(address), block_.thread_name(earlier.thread),
                    is_of_this_block ? "" : " of " + block_.name_of(block_of(earlier).index),
                    verb(earlier.op, "read", "wrote", "atomically updated"),
                    block_.program.lines[earlier.line].name(),
                    is_of_this_block ? "barrier" : "fence and signal"));
  });
}

void GlobalShadow::check(const Page& page, size_t cell, Address address, Actor& actor) {
  const bool reads = is_load(actor.mark.op);
  // Where several threads stored one value, a reader may follow any of them, and only two are known.
  const bool is_echoed = !page.planes[stores + 1].empty() && page.planes[stores + 1][cell].time != 0;
  for (int plane = reads ? stores : loads; plane < kPlanes; ++plane) {
    if (page.planes[plane].empty() || page.planes[plane][cell].time == 0) continue;
    const Mark earlier = page.planes[plane][cell];
    if (plane >= stores && earlier.time < blocks_.back().start)
      actor.latest_signal = std::max(actor.latest_signal, earlier.time);
    if (reads && is_echoed && !is_atomic(earlier.op)) continue;
    if (conflicts(earlier, actor.mark) && !precedes(earlier, actor)) race(actor, address, earlier);
  }
}

void GlobalShadow::record(Page& page, size_t cell, const Actor& actor) {
  Mark mark = actor.mark;
  const Plane plane = is_load(mark.op) ? loads : is_atomic(mark.op) ? atomics : stores;
  const auto slot = [&](int index) -> Mark& {
    std::vector<Mark>& marks = page.planes[index];
    if (marks.empty()) marks.resize(kPageBytes / page.cell_bytes), marks_ += marks.size();
    return marks[cell];
  };
  const Mark latest = slot(plane);
  const bool is_unordered = latest.time != 0 && !precedes(latest, actor);
  if (is_unordered || latest.thread == mark.thread) mark.changed = mark.changed || latest.changed;
  slot(plane) = mark;

  if (mark.op == GlobalOp::ticket || (plane == stores && actor.mark.changed)) {
    if (!page.planes[plane + 1].empty()) slot(plane + 1) = Mark();
  } else if (is_unordered) {
    const auto hazard = [&](Mark other) {
      if (other.time == 0) return -1;
      const int distance =
          other.time < blocks_.back().start ? 2 : static_cast<int>(other.thread / kLanes != actor.warp.index);
      return distance + (other.op == GlobalOp::strong_load ? 0 : 3);
    };
    if (Mark& earlier = slot(plane + 1); hazard(latest) > hazard(earlier) || precedes(earlier, actor))
      earlier = latest;
  }
}

// `value` is what a write is about to store.
void GlobalShadow::access(Actor& actor, Region region, const std::byte* value) {
  const uint64_t alignment = uint64_t{1} << std::countr_zero(region.address | region.bytes | kWidestCell);
  for (Address at = region.address; at < region.end();) {
    Page& page = page_at(at, alignment);
    const size_t cell = at % kPageBytes >> std::countr_zero(page.cell_bytes);
    actor.mark.changed = value != nullptr && std::memcmp(reinterpret_cast<const void*>(at),
                                                         value + (at - region.address), page.cell_bytes) != 0;
    check(page, cell, at, actor);
    record(page, cell, actor);
    at += page.cell_bytes;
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
  for (const int lane : LanesOf{targets.watched}) {
    actor.mark.thread = warp.thread(lane);
    access(actor, {reinterpret_cast<Address>(targets.host[lane]) + part.address, part.bytes}, nullptr);
  }
  has_read_signals_ |= op == GlobalOp::strong_load;
  if (op == GlobalOp::strong_load || block_.program.lines[warp.line()].is_test)
    acquire(actor, targets.watched);
}

void GlobalShadow::write(Warp& warp, const Targets& targets, uint64_t bytes,
                         const PerLane<std::byte*>& values, GlobalOp op) {
  if (has_news_) publish();
  Actor actor{warp, {.time = block_.ordering.now(), .line = warp.line(), .op = op}};
  for (const int lane : LanesOf{targets.watched}) {
    actor.mark.thread = warp.thread(lane);
    access(actor, {reinterpret_cast<Address>(targets.host[lane]), bytes}, values[lane]);
    std::memcpy(targets.host[lane], values[lane], bytes);  // which the next lane may repeat
  }
  has_read_signals_ |= op == GlobalOp::ticket || op == GlobalOp::compare_and_swap;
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

// What is updated atomically, or may be handed to a block that did not run, is not final.
Sample::Written GlobalShadow::written_in(Region buffer) const {
  std::vector<std::pair<Address, const Page*>> in_order;
  for (const auto& [start, page] : pages_) {
    if (start - buffer.address < buffer.bytes) in_order.emplace_back(start - buffer.address, &page);
  }
  std::ranges::sort(in_order);

  Sample::Written written;
  std::vector<Region>& parts = written.final_parts;
  for (const auto& [start, page] : in_order) {
    for (size_t cell = 0; cell < kPageBytes / page->cell_bytes; ++cell) {
      const auto mark_in = [&](Plane plane) {
        return page->planes[plane].empty() ? Mark{} : page->planes[plane][cell];
      };
      const Mark store = mark_in(stores), atomic = mark_in(atomics);
      if (store.time == 0 && atomic.time == 0) continue;
      written.estimated_bytes +=
          static_cast<double>(page->cell_bytes * block_of(store.time != 0 ? store : atomic).weight);
      if (atomic.time != 0 || has_handed_over_) continue;
      const Address offset = start + cell * page->cell_bytes;
      if (parts.empty() || parts.back().end() != offset) parts.push_back({offset, 0});
      parts.back().bytes += page->cell_bytes;
    }
  }
  return written;
}

}  // namespace gpumem::trace

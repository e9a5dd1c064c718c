#include "trace/machine/shadow.hpp"

#include <fmt/format.h>

#include "trace/machine/block.hpp"
#include "util/units.hpp"

namespace gpumem::trace {

Shadow::Shadow(Block& block)
    : block_(block),
      ordering_(&block.ordering),
      has_visitors_(block.program.reaches_other_blocks),
      history_(block.memory.shared_size()),
      lines_(divide_up(block.memory.shared_size(), model::kLineBytes)) {}

void Shadow::start_block() {
  ordering_ = &block_.ordering;
  log_.clear();
  latest_in_cells_ = 0;
  std::ranges::fill(lines_, LineSummary{});
  fenced_.clear();
  history_.for_each_cell(block_.program.reserved_shared, [&](Cell& cell, Region /*at*/) {
    cell = {.write = {ordering_->now(), static_cast<uint16_t>(ordering_->first_agent)}};
  });
  ordering_->synchronize_block();
}

Shadow::Actor Shadow::actor(const Warp& warp, Manner manner) const {
  return {warp,
          {.time = manner >= Manner::asynchronous ? kInFlight : ordering_->now(), .line = warp.line()},
          manner};
}

uint64_t Shadow::offset_of(const std::byte* host) const { return host - block_.memory.shared(); }

std::string Shadow::place_of(uint64_t offset, const Warp& seen_from) const {
  return block_.memory.describe_shared(offset) + (&seen_from.block == &block_ ? "" : " in " + block_.name());
}

std::string Shadow::name_of(int agent, const Warp& seen_from) const {
  const Block& block = block_.cluster.block_of_agent(agent);
  return block.thread_name(agent - block.ordering.first_agent) +
         (&seen_from.block == &block ? "" : " of " + block.name());
}

void Shadow::race(const Actor& actor, std::string_view does, uint64_t offset, Stamp other,
                  std::string_view did) const {
  const bool copy = other.time == kInFlight || other.agent >= ordering_->other_blocks();
  block_.findings.add_race(copy || (other.agent ^ actor.stamp.agent) >= kLanes, [&] {
    const char* machine = block_.program.lines[other.line].has_wgmma ? "a wgmma" : "an asynchronous copy";
    return actor.warp.describe(
        actor.stamp.agent % kLanes,
        fmt::format("{} {}, which {} {} at {} with no {} in between: a race", does,
                    place_of(offset, actor.warp), copy ? machine : name_of(other.agent, actor.warp), did,
                    block_.program.lines[other.line].name(), copy ? "wait" : "barrier"));
  });
}

bool Shadow::is_harmless(LineId read, Manner write) const {
  return write == Manner::compare_and_swap ||
         (write == Manner::monotone && block_.program.lines[read].is_test);
}

void Shadow::check_hidden(uint64_t offset, const Actor& actor, std::string_view does) {
  const auto [stamp, manner] = hidden_[offset / kWord];
  if (ordering_->precedes(stamp, actor.stamp.agent) || is_harmless(actor.stamp.line, manner)) return;
  if (!is_atomic(manner) || !is_atomic(actor.manner)) race(actor, does, offset, stamp, "wrote");
}

// An atomic does not race with the write that it replaces, but what follows it may: another warp's atomic
// with the store that zeroed a sum, or this thread's read with another warp's atomic. False if none is left
// to.
bool Shadow::hide_write(const Cell& cell, uint64_t offset, const Actor& atomic) {
  const auto hazard = [&](Write write) {
    const Ordering::Common common = ordering_->common();
    if (!common.is_of_this_block(write.stamp) || common.knows(write.stamp)) return 0;
    if (!is_atomic(write.manner)) return 3;
    if (atomic.manner == Manner::ticket || atomic.manner == Manner::compare_and_swap) return 0;
    return (write.stamp.agent ^ atomic.stamp.agent) >= kLanes ? 2 : 1;
  };
  hidden_.resize(lines_.size() * kLanes);
  Write& hidden = hidden_[offset / kWord];
  if (const Write latest{cell.write, cell.manner}; !cell.hides_a_write || hazard(latest) >= hazard(hidden))
    hidden = latest;
  return hazard(hidden) > 0;
}

void Shadow::check_read(const Cell& cell, uint64_t offset, const Actor& reader) {
  const int thread = reader.stamp.agent;
  if (cell.hides_a_write) check_hidden(offset, reader, "reads");
  if (ordering_->precedes(cell.write, thread) || is_harmless(reader.stamp.line, cell.manner) ||
      (is_atomic(cell.manner) && is_atomic(reader.manner))) {
    return;
  }
  if (cell.echoed) {
    const std::map<int, Stamp>& echoes = history_.echoes_of(cell);
    const auto known = [&](const auto& echo) { return ordering_->precedes(echo.second, thread); };
    const auto own = echoes.find(thread);
    if ((own != echoes.end() && known(*own)) || std::ranges::any_of(echoes, known)) return;
  }
  race(reader, "reads", offset, cell.write, "wrote");
}

bool Shadow::read(const Warp& warp, const Targets& targets, Region part, Manner manner) {
  ordering_ = &warp.block.ordering;
  if (manner == Manner::plain && part.bytes <= model::kWidestLane && std::has_single_bit(part.bytes)) {
    const auto shift = part.address - reinterpret_cast<Address>(block_.memory.shared());
    const PlacedRequest request = block_.patterns.place(
        {.width = static_cast<int>(part.bytes), .lanes = targets.shared}, targets.host, shift);
    if (request.pattern.is_aligned &&
        read_quickly(warp, request.pattern, block_.memory.shared() + request.origin))
      return block_.shared_doubts.any();
  }
  bool met_unwritten = block_.shared_doubts.any();
  Actor reader = actor(warp, manner);
  const Ordering::Common common = ordering_->common();
  const bool acquires = is_atomic(manner) && block_.program.has_fences;
  for (const int lane : LanesOf{targets.shared}) {
    reader.stamp.agent = warp.agent(lane);
    if (acquires)
      ordering_->acquire(warp.index, bit(lane),
                         block_.ordering.view_at(offset_of(targets.host[lane]) / kWord));
    history_.for_each_cell({offset_of(targets.host[lane]) + part.address, part.bytes},
                           [&](Cell& cell, Region at) {
                             if (!common.is_of_this_block(cell.write)) {
                               met_unwritten = true;
                             } else if (!common.knows(cell.write)) {
                               check_read(cell, at.address, reader);
                             }
                             if (!is_atomic(manner)) note_read(cell, reader.stamp);
                           });
  }
  return met_unwritten;
}

bool Shadow::read_for_product(const Warp& warp, Region region) {
  Targets targets;
  targets.host[0] = block_.memory.shared() + region.address;
  targets.shared = bit(0);
  require_proxy_fence(warp, 0, region);
  return read(warp, targets, {0, region.bytes}, Manner::asynchronous);
}

// False if the write only echoes another thread's.
bool Shadow::check_write(Cell& cell, Region region, const std::byte* value, const Actor& writer) {
  const int thread = writer.stamp.agent;
  const auto unordered = [&](Stamp other) {
    return !ordering_->precedes(other, thread) && ordering_->common().is_of_this_block(other);
  };
  if (!cell.echoed && !cell.hides_a_write && !unordered(cell.write) && !unordered(cell.read) &&
      !unordered(cell.earlier_read))
    return true;

  const bool changes = !ordering_->common().is_of_this_block(cell.write) ||
                       std::memcmp(block_.memory.shared() + region.address, value, region.bytes) != 0;
  if (unordered(cell.write) && !(is_atomic(cell.manner) && is_atomic(writer.manner))) {
    if (!changes) {
      if (!std::exchange(cell.echoed, true)) history_.echoes_of(cell).clear();
      history_.echoes_of(cell)[thread] = writer.stamp;
      latest_in_cells_ = std::max(latest_in_cells_, writer.stamp.time);
      return false;
    }
    race(writer, "writes", region.address, cell.write, "wrote");
  }
  if (!changes) return true;
  if (cell.hides_a_write) check_hidden(region.address, writer, "writes");
  if (cell.echoed) {
    for (const auto& [agent, echo] : history_.echoes_of(cell)) {
      if (unordered(echo)) race(writer, "writes", region.address, echo, "wrote");
    }
  }
  for (const Stamp read : {cell.read, cell.earlier_read}) {
    if (unordered(read) && !is_harmless(read.line, writer.manner)) {
      race(writer, "writes", region.address, read, "read");
    }
  }
  return true;
}

void Shadow::write(const Warp& warp, const Targets& targets, uint64_t bytes,
                   const PerLane<std::byte*>& values, Manner manner) {
  ordering_ = &warp.block.ordering;
  Mask lanes = targets.shared;
  if (block_.shared_doubts.any()) {
    for (const int lane : LanesOf{lanes})
      block_.shared_doubts.set({offset_of(targets.host[lane]), bytes}, {});
  }
  lanes = write_quickly(warp, targets, bytes, values, manner);

  Actor writer = actor(warp, manner);
  const bool releases = is_atomic(manner) && block_.program.has_fences;
  for (const int lane : LanesOf{lanes}) {
    writer.stamp.agent = warp.agent(lane);
    const uint64_t start = offset_of(targets.host[lane]);
    history_.for_each_cell({start, bytes}, [&](Cell& cell, Region at) {
      const std::byte* value = values[lane] + (at.address - start);
      if (check_write(cell, at, value, writer)) {
        const bool hides = is_atomic(manner) && manner < Manner::asynchronous && at.bytes == kWord &&
                           !cell.echoed && hide_write(cell, at.address, writer);
        cell.overwrite(writer.stamp, manner);
        cell.hides_a_write = hides;
      }
      std::memcpy(targets.host[lane] + (at.address - start), value, at.bytes);
    });
    if (releases) warp.release(bit(lane), block_.ordering.view_at(start / kWord));
  }
}

inline void Shadow::land(Cell& cell, int thread, Stamp done) {
  const auto lands = [&](Stamp& stamp) {
    if (stamp.time != kInFlight || stamp.agent != thread) return false;
    stamp.time = done.time;
    stamp.agent = done.agent;
    return true;
  };
  if (lands(cell.write)) return;
  lands(cell.read);
  lands(cell.earlier_read);
  if (!cell.echoed) return;
  std::map<int, Stamp>& echoes = history_.echoes_of(cell);
  if (const auto own = echoes.find(thread); own != echoes.end()) lands(own->second);
}

void Shadow::settle(Region region, int thread, int agent) {
  const Stamp done{ordering_->now(), static_cast<uint16_t>(agent)};
  history_.for_each_cell(region, [&](Cell& cell, Region /*at*/) { land(cell, thread, done); });
}

bool Shadow::is_any_written(Region region) {
  bool written = false;
  history_.for_each_cell(region, [&](Cell& cell, Region /*at*/) {
    written |= block_.ordering.common().is_of_this_block(cell.write);
  });
  return written;
}

void Shadow::fence_proxy(const Warp& warp) { block_.ordering.release_all(warp.index, warp.active, fenced_); }

void Shadow::require_proxy_fence(const Warp& warp, int lane, Region region) {
  history_.for_each_cell(region, [&](const Cell& cell, Region at) {
    const Stamp write = cell.write;
    const auto is_fenced = [&](const Shadow& by) {
      return write.agent < by.fenced_.size() && write.time < by.fenced_[write.agent];
    };
    if (cell.manner >= Manner::asynchronous || !block_.ordering.common().is_of_this_block(write) ||
        is_fenced(block_.cluster.block_of_agent(write.agent).shadow) || is_fenced(*this))
      return;
    block_.findings.add_undefined_value([&] {
      const bool is_product = block_.program.lines[warp.line()].has_wgmma;
      return warp.describe(lane,
                           fmt::format("{} {} {}, which {} wrote at {} with no fence.proxy.async in between",
                                       is_product ? "reads" : "copies", place_of(at.address, warp),
                                       is_product ? "by wgmma" : "in bulk", name_of(write.agent, warp),
                                       block_.program.lines[write.line].name()));
    });
  });
}

}  // namespace gpumem::trace

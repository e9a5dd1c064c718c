#include "trace/machine/shadow.hpp"

#include <fmt/core.h>

#include "trace/machine/block.hpp"
#include "util/units.hpp"

namespace gpumem::trace {
namespace {

constexpr uint64_t kWord = 4;
constexpr size_t kLongestLog = 4096;

bool is_atomic(Manner manner) { return manner != Manner::plain && manner != Manner::asynchronous; }

}  // namespace

Shadow::Shadow(Block& block)
    : block_(block),
      ordering_(&block.ordering),
      has_visitors_(block.program.reaches_other_blocks),
      words_(divide_up(block.memory.shared_size(), kWord)) {}

void Shadow::split(uint64_t word) {
  bytes_.resize(words_.size() * kWord);
  Cell& whole = words_[word];
  for (Cell& byte : std::span(bytes_).subspan(word * kWord, kWord)) {
    byte = whole;
    if (whole.echoed) echoes_[&byte] = echoes_[&whole];
  }
  whole = {.write = {kInFlight}, .split = true};  // which keeps it off the quick paths
}

template <class Visit>
[[gnu::always_inline]] inline void Shadow::for_each_cell(Region region, Visit visit) {
  Cell* const words = words_.data();
  for (uint64_t at = region.address; at < region.end();) {
    Cell& word = words[at / kWord];
    if (!word.split && at % kWord == 0 && at + kWord <= region.end()) {
      visit(word, Region{at, kWord});
      at += kWord;
    } else {
      if (!word.split) split(at / kWord);
      visit(bytes_[at], Region{at, 1});
      ++at;
    }
  }
}

void Shadow::start_block() {
  ordering_ = &block_.ordering;
  log_.clear();
  fenced_.clear();
  for_each_cell(block_.program.reserved_shared, [&](Cell& cell, Region /*at*/) {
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
  hidden_.resize(words_.size());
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
    const std::map<int, Stamp>& echoes = echoes_[&cell];
    const auto known = [&](const auto& echo) { return ordering_->precedes(echo.second, thread); };
    const auto own = echoes.find(thread);
    if ((own != echoes.end() && known(*own)) || std::ranges::any_of(echoes, known)) return;
  }
  race(reader, "reads", offset, cell.write, "wrote");
}

inline void Shadow::note_read(Cell& cell, Stamp stamp) const {
  const auto in_my_warp = [&](Stamp other) { return (other.agent ^ stamp.agent) < kLanes; };
  if (cell.read.agent != stamp.agent && (!in_my_warp(cell.read) || in_my_warp(cell.earlier_read) ||
                                         cell.earlier_read.time < ordering_->last_barrier())) {
    cell.earlier_read = cell.read;
  }
  cell.read = stamp;
}

void Shadow::replay_log() {
  for (const LoggedRead& read : log_) {
    if (read.stamp.time < ordering_->last_barrier()) continue;
    for (const int lane : LanesOf{read.lanes}) {
      Stamp stamp = read.stamp;
      stamp.agent += lane;
      for_each_cell({read.offsets[lane], read.bytes},
                    [&](Cell& cell, Region /*at*/) { note_read(cell, stamp); });
    }
  }
  log_.clear();
}

template <int kWords>
bool Shadow::read_quickly(const Warp& warp, const Targets& targets, uint64_t start) {
  if (!log_.empty() && (log_.size() == kLongestLog || log_.back().stamp.time < ordering_->last_barrier()))
    replay_log();
  const Ordering::Common common = ordering_->common();
  const Time now = ordering_->now();
  const Address shift = start - reinterpret_cast<Address>(block_.memory.shared());
  LoggedRead& read = log_.emplace_back();
  read.bytes = kWords * kWord;
  read.lanes = targets.shared;
  read.stamp = {now, static_cast<uint16_t>(warp.agent(0)), warp.line()};
  Cell* const words = words_.data();
  uint32_t previous = ~0U;
  for (const int lane : LanesOf{targets.shared}) {
    const uint32_t offset = read.offsets[lane] = reinterpret_cast<Address>(targets.host[lane]) + shift;
    if (std::exchange(previous, offset) == offset) continue;
    for (Cell& cell : std::span<Cell, kWords>(words + offset / kWord, kWords)) {
      if (!common.is_of_this_block(cell.write) || !common.knows(cell.write)) [[unlikely]] {
        log_.pop_back();
        return false;
      }
      cell.logged = now;
    }
  }
  return true;
}

template <int kWords>
Mask Shadow::write_quickly(const Warp& warp, const Targets& targets, const PerLane<std::byte*>& values,
                           Manner manner) {
  const Ordering::Common common = ordering_->common();
  const Time last_barrier = ordering_->last_barrier();
  const Stamp stamp = actor(warp, manner).stamp;
  const int first_thread = warp.agent(0);
  const std::byte* origin = block_.memory.shared();
  Cell* const words = words_.data();
  for (const int lane : LanesOf{targets.shared}) {
    const std::span<Cell, kWords> cells(words + (targets.host[lane] - origin) / kWord, kWords);
    for (const Cell& cell : cells) {
      if (!common.knows(cell.write) || cell.echoed ||
          std::max({cell.read.time, cell.earlier_read.time, cell.logged}) >= last_barrier) [[unlikely]] {
        return targets.shared & -bit(lane);
      }
    }
    for (Cell& cell : cells) {
      cell.write = {stamp.time, static_cast<uint16_t>(first_thread + lane), stamp.line};
      cell.manner = manner;
      cell.hides_a_write = false;
    }
    std::memcpy(targets.host[lane], values[lane], kWords * kWord);
  }
  return 0;
}

bool Shadow::read(const Warp& warp, const Targets& targets, Region part, Manner manner) {
  ordering_ = &warp.block.ordering;
  if (manner == Manner::plain && !has_visitors_ &&
      ((part.bytes == 4 && read_quickly<1>(warp, targets, part.address)) ||
       (part.bytes == 8 && read_quickly<2>(warp, targets, part.address)) ||
       (part.bytes == 16 && read_quickly<4>(warp, targets, part.address)))) {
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
    for_each_cell({offset_of(targets.host[lane]) + part.address, part.bytes}, [&](Cell& cell, Region at) {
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
      if (!std::exchange(cell.echoed, true)) echoes_[&cell].clear();
      echoes_[&cell][thread] = writer.stamp;
      return false;
    }
    race(writer, "writes", region.address, cell.write, "wrote");
  }
  if (!changes) return true;
  if (cell.hides_a_write) check_hidden(region.address, writer, "writes");
  if (cell.echoed) {
    for (const auto& [agent, echo] : echoes_[&cell]) {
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
  const bool may_be_quick = !is_atomic(manner) && !has_visitors_;
  if (may_be_quick && bytes == 4) lanes = write_quickly<1>(warp, targets, values, manner);
  if (may_be_quick && bytes == 8) lanes = write_quickly<2>(warp, targets, values, manner);
  if (may_be_quick && bytes == 16) lanes = write_quickly<4>(warp, targets, values, manner);

  Actor writer = actor(warp, manner);
  const bool releases = is_atomic(manner) && block_.program.has_fences;
  for (const int lane : LanesOf{lanes}) {
    writer.stamp.agent = warp.agent(lane);
    const uint64_t start = offset_of(targets.host[lane]);
    for_each_cell({start, bytes}, [&](Cell& cell, Region at) {
      const std::byte* value = values[lane] + (at.address - start);
      if (cell.logged >= ordering_->last_barrier()) replay_log();
      if (check_write(cell, at, value, writer)) {
        const bool hides = is_atomic(manner) && manner < Manner::asynchronous && at.bytes == kWord &&
                           !cell.echoed && hide_write(cell, at.address, writer);
        cell = {.write = writer.stamp, .manner = manner, .hides_a_write = hides};
      }
      std::byte* to = targets.host[lane] + (at.address - start);
      if (at.bytes == kWord) {
        std::memcpy(to, value, kWord);
      } else {
        *to = *value;
      }
    });
    if (releases) warp.release(bit(lane), block_.ordering.view_at(start / kWord));
  }
}

void Shadow::settle(Region region, int thread, int agent) {
  const auto land = [thread, agent, now = ordering_->now()](Stamp& stamp) {
    if (stamp.time != kInFlight || stamp.agent != thread) return false;
    stamp.time = now;
    stamp.agent = agent;
    return true;
  };
  for_each_cell(region, [&](Cell& cell, Region /*at*/) {
    if (land(cell.write)) return;
    land(cell.read);
    land(cell.earlier_read);
    if (!cell.echoed) return;
    std::map<int, Stamp>& echoes = echoes_[&cell];
    if (const auto own = echoes.find(thread); own != echoes.end()) land(own->second);
  });
}

bool Shadow::is_any_written(Region region) {
  bool written = false;
  for_each_cell(region, [&](Cell& cell, Region /*at*/) {
    written |= block_.ordering.common().is_of_this_block(cell.write);
  });
  return written;
}

void Shadow::fence_proxy(const Warp& warp) { block_.ordering.release_all(warp.index, warp.active, fenced_); }

void Shadow::require_proxy_fence(const Warp& warp, int lane, Region region) {
  for_each_cell(region, [&](const Cell& cell, Region at) {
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

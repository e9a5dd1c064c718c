// Shadow's short cuts for kernels that keep writing and reading apart by barriers. They only ever decide that
// an access is harmless, and leave all else to shadow.cpp.

#include "trace/machine/block.hpp"

namespace gpumem::trace {
namespace {

constexpr size_t kLongestLog = 4096;

}  // namespace

bool Shadow::find_readable(uint64_t line, Mask words) {
  const Ordering::Common common = block_.ordering.common();
  lines_[line].pass_barrier(block_.ordering.last_barrier());
  Mask readable = lines_[line].readable;
  while ((words &= ~readable) != 0) {
    const uint64_t start = line * model::kLineBytes + first_lane(words) * kWord;
    uint64_t at = start;
    while (at < start + kWord) {
      const auto [cell, bytes] = history_.cell_with(at);
      if (!common.is_of_this_block(cell.write) || !common.knows(cell.write)) return false;
      at += bytes;
    }
    readable |= at - start == kWord ? bit(first_lane(words)) : 0xFU << (first_lane(words) & ~3);
  }
  lines_[line].readable = readable;
  return true;
}

GPUMEM_VECTOR_LOOPS bool Shadow::read_quickly(const Warp& warp, const RequestPattern& pattern,
                                              const std::byte* origin) {
  if (has_visitors_) return false;
  const Time now = block_.ordering.now(), last_barrier = block_.ordering.last_barrier();
  if (!log_.empty() && (log_.size() == kLongestLog || log_.back().stamp.time < last_barrier)) replay_log();
  const auto offset = static_cast<uint32_t>(origin - block_.memory.shared());
  for (const auto [index, words] : pattern.lines()) {
    const uint64_t number = offset / model::kLineBytes + index;
    LineSummary& line = lines_[number];
    if ((words & ~line.readable) != 0 && !find_readable(number, words)) return false;
    line.logged = (line.logged_at < last_barrier ? 0 : line.logged) | words;
    line.logged_at = now;
  }
  log_.push_back({pattern.offsets,
                  offset,
                  static_cast<uint32_t>(pattern.shape.width),
                  pattern.shape.lanes,
                  {now, static_cast<uint16_t>(warp.agent(0)), warp.line()}});
  return true;
}

void Shadow::replay_log() {
  const Time last_barrier = block_.ordering.last_barrier();
  const auto recent = std::ranges::partition_point(
      log_, [&](const LoggedRead& read) { return read.stamp.time < last_barrier; });
  for (const LoggedRead& read : std::span(recent, log_.end())) {
    for (const int lane : LanesOf{read.lanes}) {
      Stamp stamp = read.stamp;
      stamp.agent += lane;
      history_.for_each_cell({read.origin + read.offsets[lane], read.bytes},
                             [&](Cell& cell, Region /*at*/) { note_read(cell, stamp); });
    }
  }
  log_.clear();
}

// Says whether every earlier write to the words is behind a barrier.
inline bool Shadow::prepare_to_write(uint64_t line, Mask words) {
  const Time last_barrier = block_.ordering.last_barrier();
  LineSummary& summary = lines_[line];
  summary.pass_barrier(last_barrier);
  const bool are_known = (words & summary.written & ~summary.readable) == 0;
  summary.written |= words;
  summary.readable &= ~words;
  summary.stored &= ~words;
  if ((summary.logged & words) != 0 && summary.logged_at >= last_barrier) replay_log(), summary.logged = 0;
  return are_known;
}

void Shadow::prepare_to_write(const Targets& targets, uint64_t bytes) {
  for (const int lane : LanesOf{targets.shared}) {
    const uint64_t start = offset_of(targets.host[lane]);
    for (uint64_t line = start / model::kLineBytes; line * model::kLineBytes < start + bytes; ++line)
      prepare_to_write(line, ~0U);
  }
}

template <uint64_t kBytes, bool kAllFree>
Mask Shadow::overwrite_free_cells(const Warp& warp, const PlacedRequest& request,
                                  const PerLane<std::byte*>& values, Manner manner) {
  const Ordering::Common common = ordering_->common();
  const Time last_barrier = ordering_->last_barrier();
  Stamp stamp = actor(warp, manner).stamp;
  const int first_agent = warp.agent(0);
  const auto is_own = [&](Stamp other) { return other.agent == stamp.agent && other.time != kInFlight; };
  const auto is_free = [&](const Cell& cell) {
    return cell.is_in_use &&
           (kAllFree ||
            (!cell.echoed && (common.knows(cell.write) || (is_own(cell.write) && !cell.hides_a_write)) &&
             (cell.read.time < last_barrier || is_own(cell.read)) &&
             (cell.earlier_read.time < last_barrier || is_own(cell.earlier_read))));
  };
  // Local copies, since any store below could otherwise be taken to change these.
  std::byte* const shared = block_.memory.shared();
  Cell *const vectors = &history_.cell<SharedHistory::kVector>(0), *const words = &history_.cell<kWord>(0);
  const auto [pattern, origin] = request;
  for (const int lane : LanesOf{pattern.shape.lanes}) {
    stamp.agent = first_agent + lane;
    const uint32_t offset = origin + pattern.offsets[lane];
    if (Cell& vector = vectors[offset / kBytes * (kBytes / SharedHistory::kVector)];
        kBytes == SharedHistory::kVector && is_free(vector)) {
      vector.overwrite(stamp, manner);
    } else {
      const std::span<Cell, kBytes / kWord> cells(words + offset / kWord, kBytes / kWord);
      for (const Cell& cell : cells) {
        if (!is_free(cell)) [[unlikely]]
          return pattern.shape.lanes & -bit(lane);
      }
      for (Cell& cell : cells) cell.overwrite(stamp, manner);
    }
    std::memcpy(shared + offset, values[lane], kBytes);
  }
  return 0;
}

void Shadow::note_stored(const PlacedRequest& request) {
  for (const auto [index, words] : request.pattern.lines()) {
    LineSummary& line = lines_[request.origin / model::kLineBytes + index];
    line.pass_barrier(ordering_->last_barrier());
    line.stored |= words;
    line.stored_at = ordering_->now();
  }
}

Mask Shadow::write_quickly(const Warp& warp, const Targets& targets, uint64_t bytes,
                           const PerLane<std::byte*>& values, Manner manner) {
  if (has_visitors_) return targets.shared;
  if (bytes > model::kWidestLane || !std::has_single_bit(bytes)) {
    prepare_to_write(targets, bytes);
    return targets.shared;
  }
  const PlacedRequest request = block_.patterns.place(
      {.op = model::Op::store, .width = static_cast<int>(bytes), .lanes = targets.shared}, targets.host,
      -reinterpret_cast<Address>(block_.memory.shared()));
  bool all_free = !request.pattern.has_repeats;
  for (const auto [index, words] : request.pattern.lines())
    all_free &= prepare_to_write(request.origin / model::kLineBytes + index, words);
  all_free &= latest_in_cells_ < ordering_->last_barrier();
  if (bytes < kWord || !request.pattern.is_aligned || is_atomic(manner)) return targets.shared;

  const auto overwrite = [&]<uint64_t kBytes> {
    return all_free ? overwrite_free_cells<kBytes, true>(warp, request, values, manner)
                    : overwrite_free_cells<kBytes, false>(warp, request, values, manner);
  };
  const Mask left = bytes == 4   ? overwrite.operator()<4>()
                    : bytes == 8 ? overwrite.operator()<8>()
                                 : overwrite.operator()<16>();
  if (left == 0 && manner == Manner::plain) note_stored(request);
  return left;
}

void Shadow::settle(const Warp& warp, Mask lanes, const PerLane<uint32_t>& offsets, uint64_t bytes,
                    std::optional<int> agent) {
  Mask left = lanes;
  if (bytes == SharedHistory::kVector && !agent) {
    Cell* const vectors = &history_.cell<SharedHistory::kVector>(0);
    const Time now = ordering_->now();
    const int first_agent = warp.agent(0);
    for (; left != 0; left &= left - 1) {
      Stamp& write = vectors[offsets[first_lane(left)] / SharedHistory::kVector].write;
      if (write.time != kInFlight || write.agent != first_agent + first_lane(left)) break;
      write.time = now;
    }
    if (left == 0 && lanes != 0)
      note_stored(block_.patterns.place(
          {.op = model::Op::store, .width = SharedHistory::kVector, .lanes = lanes}, offsets, 0));
  }
  for (const int lane : LanesOf{left})
    settle({offsets[lane], bytes}, warp.agent(lane), agent.value_or(warp.agent(lane)));
}

}  // namespace gpumem::trace

#include "engine/workspace.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "util/error.hpp"
#include "util/units.hpp"

namespace gpumem {
namespace {

// Copies a power of two apart would all fall on the same slices of L2, and which those are differs from
// process to process. An odd pitch spreads them.
uint64_t pitch(const Experiment& experiment, const Workspace::Shape& shape, size_t buffer) {
  const uint64_t least = round_up(experiment.buffers[buffer].bytes() + shape.gap, kArenaAlignment);
  return shape.copies[buffer] > 2 ? least | kArenaAlignment : least;
}

uint64_t extent(const Experiment& experiment, const Workspace::Shape& shape, size_t buffer) {
  const bool has_expected = shape.with_expected && experiment.buffers[buffer].is_output();
  return shape.gap + (shape.copies[buffer] + (has_expected ? 1 : 0)) * pitch(experiment, shape, buffer);
}

// An arena has a margin at both ends, so that a stray read near a buffer is as harmless in every layout.
uint64_t arena_bytes(const Experiment& experiment, const Workspace::Shape& shape, bool pinned) {
  uint64_t bytes = 0;
  for (size_t i = 0; i < experiment.buffers.size(); ++i) {
    if ((experiment.buffers[i].place == Place::pinned) == pinned) bytes += extent(experiment, shape, i);
  }
  if (pinned && bytes == 0) return 0;
  return bytes + 2 * Workspace::kGuardBytes + (pinned ? 0 : shape.flush_bytes);
}

constexpr Pattern all_bytes(uint8_t value) { return {.kind = Pattern::Kind::byte, .low = value}; }

}  // namespace

uint64_t Workspace::bytes_needed(const Experiment& experiment, const Shape& shape) {
  return arena_bytes(experiment, shape, false) + arena_bytes(experiment, shape, true);
}

Workspace::Workspace(const Experiment& experiment, Shape shape, Memory& memory, uint64_t seed)
    : experiment_(experiment), shape_(std::move(shape)), memory_(memory), seed_(seed) {
  const auto within = [](uint64_t needed, uint64_t free, const char* memory_name) {
    if (needed <= free) return needed;
    throw Unsupported(fmt::format("needs {} of {}, and {} is free", describe_bytes(needed), memory_name,
                                  describe_bytes(free)));
  };
  Address next = memory.reserve(within(arena_bytes(experiment, shape_, false), memory.capacity(), "memory")) +
                 kGuardBytes;
  Address next_pinned = 0;
  if (const uint64_t bytes = arena_bytes(experiment, shape_, true))
    next_pinned =
        memory.reserve_pinned(within(bytes, memory.pinned_capacity(), "pinned memory")) + kGuardBytes;
  for (size_t i = 0; i < experiment.buffers.size(); ++i) {
    Address& start = experiment.buffers[i].place == Place::pinned ? next_pinned : next;
    starts_.push_back(start + shape_.gap);
    start += extent(experiment, shape_, i);
  }
  flush_ = {next + kGuardBytes, shape_.flush_bytes};
  if (flush_.bytes > 0) memory.fill(flush_, all_bytes(0));
}

Region Workspace::region(size_t buffer, uint64_t copy) const {
  return {starts_[buffer] + copy * pitch(experiment_, shape_, buffer), experiment_.buffers[buffer].bytes()};
}

Bindings Workspace::bindings() const {
  Bindings bindings(starts_.size());
  for (size_t i = 0; i < bindings.size(); ++i) bindings[i] = region(i);
  return bindings;
}

Bindings Workspace::reference_bindings() const {
  Bindings bindings(starts_.size());
  for (size_t i = 0; i < bindings.size(); ++i)
    bindings[i] = experiment_.buffers[i].is_output() ? expected(i) : region(i);
  return bindings;
}

Workspace Workspace::with_another_seed() const {
  Workspace other = *this;
  other.seed_ = hash(seed_, ~0ULL);
  return other;
}

Pattern Workspace::noise(uint64_t stream) const { return {.seed = hash(~seed_, stream)}; }

Pattern Workspace::pattern(size_t buffer) const {
  Pattern pattern = experiment_.buffers[buffer].pattern;
  pattern.type = experiment_.buffers[buffer].type;
  pattern.seed = hash(seed_, buffer);
  return pattern;
}

void Workspace::initialise(size_t buffer, Region copy) const {
  if (const FileBytes& contents = experiment_.buffers[buffer].contents) {
    memory_.load(copy.address, contents);
  } else {
    memory_.fill(copy, pattern(buffer));
  }
}

void Workspace::reset_writable(const Bindings& bindings, int round) const {
  for (size_t i = 0; i < bindings.size(); ++i) {
    const Buffer& buffer = experiment_.buffers[i];
    if (buffer.role.starts_poisoned) {
      memory_.fill(bindings[i], all_bytes(poison_of(buffer.type, round)));
    } else if (!buffer.role.is_read_only()) {
      initialise(i, bindings[i]);
    }
  }
}

void Workspace::flush_l2() const {
  if (flush_.bytes > 0) memory_.first_difference(flush_, all_bytes(0));
}

// Doubles the copies that are ready, so that hundreds take a few calls.
void Workspace::initialise_copies(size_t buffer, uint64_t count) const {
  initialise(buffer);
  for (uint64_t ready = 1; ready < count; ready *= 2) {
    const uint64_t more = std::min(ready, count - ready);
    memory_.copy(region(buffer, ready).address,
                 {starts_[buffer], region(buffer, more - 1).end() - starts_[buffer]});
  }
}

std::optional<uint64_t> Workspace::first_change(size_t buffer) const {
  const FileBytes& contents = experiment_.buffers[buffer].contents;
  if (!contents) return memory_.first_difference(region(buffer), pattern(buffer));
  const std::string now = memory_.read(region(buffer));
  if (now == *contents) return std::nullopt;
  return std::ranges::mismatch(now, *contents).in1 - now.begin();
}

Region Workspace::guard_before(size_t buffer) const { return {starts_[buffer] - shape_.gap, shape_.gap}; }

Region Workspace::guard_after(size_t buffer) const { return {region(buffer).end(), shape_.gap}; }

}  // namespace gpumem

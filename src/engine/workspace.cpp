#include "engine/workspace.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/error.hpp"
#include "core/units.hpp"

namespace gpumem {
namespace {

// Copies a power of two apart would all fall on the same slices of L2, and which those are differs from
// process to process. An odd pitch spreads them.
uint64_t pitch(const Experiment& experiment, const Workspace::Shape& shape, size_t buffer) {
  const uint64_t least = round_up(experiment.buffers[buffer].bytes() + shape.gap, kArenaAlignment);
  return shape.copies[buffer] > 2 ? least | kArenaAlignment : least;
}

uint64_t extent(const Experiment& experiment, const Workspace::Shape& shape, size_t buffer) {
  return shape.gap + shape.copies[buffer] * pitch(experiment, shape, buffer);
}

}  // namespace

// The arena has a margin at both ends, so that a stray read near a buffer is as harmless in every layout.
uint64_t Workspace::bytes_needed(const Experiment& experiment, const Shape& shape) {
  uint64_t bytes = 2 * kGuardBytes;
  for (size_t i = 0; i < experiment.buffers.size(); ++i) bytes += extent(experiment, shape, i);
  return bytes;
}

Workspace::Workspace(const Experiment& experiment, Shape shape, Memory& memory, uint64_t seed)
    : experiment_(experiment), shape_(std::move(shape)), memory_(memory), seed_(seed) {
  const uint64_t needed = bytes_needed(experiment, shape_);
  if (const uint64_t free = memory.capacity(); needed > free) {
    throw Unsupported(
        fmt::format("needs {} of memory, and {} is free", describe_bytes(needed), describe_bytes(free)));
  }
  Address next = memory.reserve(needed) + kGuardBytes;
  for (size_t i = 0; i < experiment.buffers.size(); ++i) {
    starts_.push_back(next + shape_.gap);
    next += extent(experiment, shape_, i);
  }
}

Region Workspace::region(size_t buffer, uint64_t copy) const {
  return {starts_[buffer] + copy * pitch(experiment_, shape_, buffer), experiment_.buffers[buffer].bytes()};
}

Bindings Workspace::bindings(uint64_t copy) const {
  Bindings bindings(starts_.size());
  for (size_t i = 0; i < bindings.size(); ++i) bindings[i] = region(i, copy < shape_.copies[i] ? copy : 0);
  return bindings;
}

Pattern Workspace::noise(uint64_t stream) const { return {.seed = hash(~seed_, stream)}; }

Pattern Workspace::pattern(size_t buffer) const {
  Pattern pattern = experiment_.buffers[buffer].pattern;
  pattern.type = experiment_.buffers[buffer].type;
  pattern.seed = hash(seed_, buffer);
  return pattern;
}

void Workspace::initialise(size_t buffer, uint64_t copy) const {
  if (const FileBytes& contents = experiment_.buffers[buffer].contents) {
    memory_.write(region(buffer, copy).address, *contents);
  } else {
    memory_.fill(region(buffer, copy), pattern(buffer));
  }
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

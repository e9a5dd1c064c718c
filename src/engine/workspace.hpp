#pragma once

#include <optional>
#include <string>
#include <vector>

#include "executor/memory.hpp"
#include "experiment/experiment.hpp"

namespace gpumem {

// An out buffer is filled with a poison byte before a check. A right element may equal one poison, but not
// two. As floats they are a NaN, a huge number and a hugely negative one, and as integers they include a very
// high and a very low one. So a kernel that adds to its output, or takes a minimum or a maximum with it,
// fails under one.
constexpr int kPoisons = 3;

constexpr uint8_t poison_of(DType type, int round) {
  if (round < 2) return round == 0 ? 0xFF : 0x7B;
  return is_float(type) ? 0xFB : is_signed(type) ? 0x80 : 0x00;
}

// An experiment's buffers laid out in the arena, each in one or more copies. A new workspace replaces the
// last.
class Workspace {
 public:
  static constexpr uint64_t kGuardBytes = 64 * 1024;

  struct Shape {
    std::vector<uint64_t> copies;  // of each buffer
    uint64_t gap = 0;              // the least room after each copy
    bool with_expected = false;    // each output has room for what is expected of it
    uint64_t flush_bytes = 0;      // see flush_l2()
  };

  // Reading this much empties an L2 of all else.
  static uint64_t bytes_to_flush(uint64_t l2_bytes) { return 2 * l2_bytes; }

  static uint64_t bytes_needed(const Experiment& experiment, const Shape& shape);

  // Throws Unsupported, with the bytes needed and free, if it does not fit.
  Workspace(const Experiment& experiment, Shape shape, Memory& memory, uint64_t seed);

  Region region(size_t buffer, uint64_t copy = 0) const;

  Region expected(size_t buffer) const { return region(buffer, shape_.copies[buffer]); }

  // Of the first copies, and of the same with the outputs' room for what is expected.
  Bindings bindings() const;
  Bindings reference_bindings() const;

  // The same buffers, which it initialises with other random values.
  Workspace with_another_seed() const;

  // Gives a copy the buffer's starting contents, which are the same in every copy.
  void initialise(size_t buffer) const { initialise(buffer, region(buffer)); }
  void initialise(size_t buffer, Region copy) const;
  void initialise_copies(size_t buffer, uint64_t count) const;

  // Readies every buffer that a launch may write: out buffers get the poison of that round, and the others
  // their starting contents.
  void reset_writable(const Bindings& bindings, int round) const;

  // The first byte of the first copy that is no longer as initialised.
  std::optional<uint64_t> first_change(size_t buffer) const;

  // Pushes the buffers out of L2 by reading, which leaves nothing to be written back during a launch.
  void flush_l2() const;

  // The room before and after a buffer's first copy.
  Region guard_before(size_t buffer) const;
  Region guard_after(size_t buffer) const;

  // Different for each `stream`, so that copying one place's bytes to another never goes unseen.
  Pattern noise(uint64_t stream) const;

 private:
  Pattern pattern(size_t buffer) const;

  const Experiment& experiment_;
  Shape shape_;
  Memory& memory_;
  uint64_t seed_;
  std::vector<Address> starts_;
  Region flush_;
};

}  // namespace gpumem

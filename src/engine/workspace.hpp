#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/experiment.hpp"
#include "core/memory.hpp"

namespace gpumem {

// An experiment's buffers laid out in the arena, each in one or more copies. A new workspace replaces the
// last.
class Workspace {
 public:
  static constexpr uint64_t kGuardBytes = 64 * 1024;

  struct Shape {
    std::vector<uint64_t> copies;  // of each buffer
    uint64_t gap = 0;              // the least room after each copy
  };

  static uint64_t bytes_needed(const Experiment& experiment, const Shape& shape);

  // Throws Unsupported, with the bytes needed and free, if it does not fit.
  Workspace(const Experiment& experiment, Shape shape, Memory& memory, uint64_t seed);

  Region region(size_t buffer, uint64_t copy = 0) const;

  // A buffer that has fewer copies gives its first.
  Bindings bindings(uint64_t copy = 0) const;

  // Gives a copy the buffer's starting contents, which are the same in every copy.
  void initialise(size_t buffer, uint64_t copy = 0) const;
  void initialise_copies(size_t buffer, uint64_t count) const;

  // The first byte of the first copy that is no longer as initialised.
  std::optional<uint64_t> first_change(size_t buffer) const;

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
};

}  // namespace gpumem

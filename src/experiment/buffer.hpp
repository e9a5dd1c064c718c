#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "experiment/elements.hpp"

namespace gpumem {

using FileBytes = std::shared_ptr<const std::string>;

// How the engine treats a buffer. Suites and configs choose among the presets below.
struct Role {
  enum class Restore {
    read_only,  // it must come back unchanged, so there is nothing to restore
    if_read,    // before each timed launch that may read what the last one wrote
    always,
  };

  bool starts_poisoned = false;  // so every element must be written; otherwise it has starting contents
  Restore restore = Restore::read_only;
  bool is_compared = false;

  bool is_read_only() const { return restore == Restore::read_only; }
  bool is_always_restored() const { return restore == Restore::always; }

  static const Role in, out, inout, scratch;
  static const Role partial;  // an output of which only a part is written
};

inline constexpr Role Role::in{false, Restore::read_only, false};
inline constexpr Role Role::out{true, Restore::if_read, true};
inline constexpr Role Role::inout{false, Restore::always, true};
inline constexpr Role Role::scratch{false, Restore::if_read, false};
inline constexpr Role Role::partial{false, Restore::if_read, true};

enum class Place {
  device,
  pinned,  // page-locked host memory
  symbol,  // a variable of a module, while work runs: see Placement
};

struct Buffer {
  std::string name;
  DType type = DType::u8;
  uint64_t count = 0;
  Role role;
  Pattern pattern;     // the engine supplies its type and seed
  FileBytes contents;  // in place of the pattern
  FileBytes expected;  // in place of a reference's output
  Place place = Place::device;

  uint64_t bytes() const { return count * size_of(type); }
  bool is_output() const { return role.is_compared; }
};

// A buffer's position in its experiment's list.
struct BufferId {
  size_t index = 0;
  bool operator==(const BufferId&) const = default;
};

// Where each of an experiment's buffers lies for one execution.
using Bindings = std::vector<Region>;

// A buffer, or a part of one.
struct Slice {
  BufferId buffer;
  uint64_t offset = 0;            // in bytes
  std::optional<uint64_t> bytes;  // by default, up to the buffer's end

  bool is_whole() const { return offset == 0 && !bytes; }
  Region in(const Bindings& bindings) const {
    const Region whole = bindings.at(buffer.index);
    return {whole.address + offset, bytes.value_or(whole.bytes - offset)};
  }
  bool operator==(const Slice&) const = default;
};

}  // namespace gpumem

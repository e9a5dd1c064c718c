#pragma once

#include <memory>
#include <string>

#include "experiment/elements.hpp"

namespace gpumem {

using FileBytes = std::shared_ptr<const std::string>;

enum class Role {
  in,       // must come back unchanged
  out,      // poisoned before a check; every element must be written
  inout,    // initialised and compared; restored before every timed launch
  partial,  // an output that is written in part: initialised and compared, but never restored
  scratch,  // never compared; restored for a variant that may read it
};

struct Buffer {
  std::string name;
  DType type = DType::u8;
  uint64_t count = 0;
  Role role = Role::in;
  Pattern pattern;     // the engine supplies its type and seed
  FileBytes contents;  // in place of the pattern
  FileBytes expected;  // in place of a reference's output

  uint64_t bytes() const { return count * size_of(type); }
  bool is_output() const { return role != Role::in && role != Role::scratch; }
};

}  // namespace gpumem

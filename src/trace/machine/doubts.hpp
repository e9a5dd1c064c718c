#pragma once

// Follows undefined values through registers, shared and local memory: what was read from unwritten shared
// memory, or shuffled from a lane that did not take part.
//
// Correct programs get such values and drop them: compilers load before they select, pipelines fetch one
// stage too many, and a scan's idle lanes add up rubbish. So it is a defect only once the value is stored
// in global memory, or steers an access or a branch that others could notice.

#include "trace/machine/program.hpp"

namespace gpumem::trace {

class Block;

// Where an undefined value came from. Ordered so that the greatest of several is a real one if any is.
struct Origin {
  enum class Kind : uint8_t { none, shuffle, unwritten };
  Kind kind = Kind::none;
  LineId line = 0;
  uint16_t thread = 0;
  uint32_t source = 0;  // the offset in shared memory, or the lane that was asked

  bool exists() const { return kind != Kind::none; }
  auto operator<=>(const Origin&) const = default;
};

// Adds it to the block's findings, if it exists.
void report(Block& block, Origin origin);

// Of a load by `lane` from the shared memory of any block of its cluster. It exists if none of the bytes is
// defined.
Origin origin_of_load(const Warp& warp, int lane, const std::byte* host, uint64_t bytes);

// The undefined values that a block has stored in shared or in local memory, byte by byte.
class MemoryDoubts {
 public:
  bool any() const { return !marked_.empty(); }
  void clear();

  Origin at(uint64_t offset) const { return offset < bytes_.size() ? bytes_[offset] : Origin{}; }
  Origin of(Region region) const;  // only if all its bytes are undefined
  void set(Region region, Origin origin);

 private:
  std::vector<Origin> bytes_;
  std::vector<Region> marked_;
};

// Those in one warp's registers.
class Doubts {
 public:
  // Until a register has been marked in this block, nothing else needs calling.
  bool any() const { return !registers_.empty(); }
  void clear() {
    if (any()) detours_ = {};
    registers_.clear();
  }

  PerLane<Origin> of(Reg reg) const { return any() ? registers_[reg] : PerLane<Origin>{}; }
  void set(const Warp& warp, Reg reg, int lane, Origin origin);

  // The current step has loaded `reg` from `host`. Marks it if none of those `bytes` is defined.
  void check_load(Warp& warp, Reg reg, int lane, const std::byte* host, uint64_t bytes);

  // Before an instruction runs on `lanes`.
  void follow(Warp& warp, uint32_t instruction, Mask lanes);

  void require_defined(Warp& warp, Reg reg, Mask lanes);

 private:
  // The instructions between a branch on an undefined value and the place where its ways join, as inside
  // sinf. If they are all private, the branch only makes their results undefined.
  struct Detour {
    uint32_t branch = 0, end = 0;
  };

  Mask lanes_on_detours(const Program& program, uint32_t instruction, Mask lanes);
  Origin origin_of_result(Warp& warp, const DataFlow& flow, int lane);

  std::vector<PerLane<Origin>> registers_;
  PerLane<Detour> detours_;
};

}  // namespace gpumem::trace

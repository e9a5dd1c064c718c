#pragma once

// A kernel and all that it calls, decoded and ready to run.

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ptx/syntax.hpp"
#include "trace/machine/lanes.hpp"
#include "trace/machine/lazy_memory.hpp"

namespace gpumem::trace {

class Warp;
using ptx::Space;

using LineId = uint16_t;  // an index into Program::lines

// How one instruction's results depend on its operands. See doubts.hpp.
struct DataFlow {
  enum class Rule {
    mixture,   // on all of them
    own,       // the instruction's steps work it out
    decisive,  // the operands have effects beyond the lane's registers
    select,
    conjunction,  // an operand that is zero decides it
    disjunction,  // of predicates
    permutation,
  };
  Rule rule = Rule::mixture;
  std::vector<Reg> inputs, outputs;
  Reg guard = kNoReg;
  Mask guard_inversion = 0;
  bool is_private = false;         // no other thread could notice whether it ran
  std::optional<uint32_t> target;  // of a branch: an index into Program::labels
};

// A PTX instruction becomes one step or a few. Each acts on the warp's active lanes.
struct Step {
  LaneFunction function = nullptr;  // most steps only compute, and this spares them the call of `run`
  Operands operands;
  std::function<void(Warp&)> run;
  Reg guard = kNoReg;
  Mask guard_inversion = 0;
  LineId line = 0;
  bool starts_instruction = false;
  uint32_t flow = 0;  // an index into Program::flows
};

// A register that keeps one value throughout a launch: a literal, %tid.x.
struct Preset {
  Reg reg;
  std::function<uint64_t(const Warp&, int lane)> value;
};

constexpr uint64_t kFrameAlignment = 64;

// A function's frame lies in local memory, and holds its variables and parameters.
struct Routine {
  uint32_t entry = 0;
  Reg first_register = 0;
  Reg frame_register = 0;  // the last of its registers
  uint64_t frame_bytes = 0;
  std::vector<Region> results, parameters;
};

// Memory that may be accessed. Anything between segments is out of bounds.
struct Segment {
  std::string name;
  Space space = Space::global;
  Region region;
  std::byte* host = nullptr;
  bool is_watched = false;                 // for races: it is global memory that may be written
  LazyMemory::Pending* pending = nullptr;  // to be touched before each access
  bool is_remote = false;                  // it is another block's shared memory
};

// Each shared variable's address has its own upper bits, so that running off one never lands in the next.
// The lower bits are the offset at which the assembler lays it out. A kernel that could notice those upper
// bits gets the card's own addresses instead, which fit 18 bits and start after the system's part.
constexpr Address kSharedWindow = 1 << 19;
constexpr Address kSharedStartOnCard = 1024;

// mapa gives a shared address that has one more than the block's rank in its top bits.
constexpr int kRankShift = 27;
constexpr Address mapped_to(uint64_t rank, Address shared) {
  return shared % (1 << kRankShift) | (rank + 1) << kRankShift;
}

// The upper halves of generic addresses. Global ones are host pointers, and so is all else.
constexpr Address kGenericShared = 0xFFFF0001ULL << 32;
constexpr Address kGenericLocal = 0xFFFF0003ULL << 32;
constexpr Address kFirstRoutine = 0xFFFF0005ULL << 32;

// A global or constant variable, or a kernel parameter.
struct Storage {
  Segment segment;
  std::string_view symbol;
  std::string initial;  // zeros follow
  std::shared_ptr<void> allocation;
};

struct SourceLine {
  struct Frame {
    std::string file;
    ptx::Place place;

    std::string name() const { return file + ":" + std::to_string(place.line); }
  };
  std::vector<Frame> chain;  // see ptx::SourcePosition; never empty

  // A line's loads whose values are only compared have an entry of their own, so that the race detectors can
  // tell them from its other loads. Both entries count at the first.
  bool is_test = false;
  LineId counted_at = 0;
  bool has_wgmma = false;  // so that a message can tell its reads from a copy's

  // "gemm.cu:40 > tiles.cuh:12" for a helper's line.
  std::string name() const { return chain[0].name() + (chain.size() > 1 ? " > " + chain.back().name() : ""); }
};

struct Program {
  std::vector<Step> steps;
  std::vector<DataFlow> flows;
  std::vector<uint32_t> labels;    // the step at each
  std::vector<Routine> routines;   // the kernel first
  std::vector<size_t> routine_at;  // by a function's address less kFirstRoutine; zero if it is not reached
  Reg registers = 0;
  std::vector<Preset> presets;
  std::vector<SourceLine> lines;

  std::vector<Storage> parameters, variables;
  std::vector<Segment> shared;  // the last one is the dynamic part, and the launch gives its size
  Address shared_start = 0;
  Region reserved_shared;    // the system's part, if it is used: nobody needs to write it first
  uint64_t local_bytes = 0;  // of variables alone
  uint64_t stack_bytes = 0;
  bool has_fences = false;  // or accesses that acquire or release: its atomics may then be locks and flags
  bool has_atomics = false;
  bool signals_in_global_memory =
      false;                          // by atomics or volatile accesses, so the order of its blocks matters
  bool reaches_other_blocks = false;  // in their shared memory
  bool uses_grid_barrier = false;
  bool is_covered = true;  // every instruction is one that the tracer can run

  uint64_t offset_of(const Segment& in_shared) const {
    return in_shared.region.address % kSharedWindow - shared_start;
  }
  uint64_t static_shared_bytes() const { return offset_of(shared.back()); }
};

}  // namespace gpumem::trace

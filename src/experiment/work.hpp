#pragma once

// What a variant does, as plain data: a list of steps, with untimed ones before and after.

#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "experiment/launch.hpp"

namespace gpumem {

struct Fill {
  Slice to;
  DType type = DType::u8;
  uint64_t bits = 0;  // of every element

  Pattern pattern() const { return {Pattern::Kind::constant, type, 0, static_cast<int64_t>(bits)}; }
  bool operator==(const Fill&) const = default;
};

// The two slices are of one size.
struct Copy {
  Slice to, from;

  bool operator==(const Copy&) const = default;
};

// Of a row-major matrix of rows x cols.
struct LibraryTranspose {
  BufferId to, from;
  DType type = DType::f32;
  uint64_t rows = 0, cols = 0;

  bool operator==(const LibraryTranspose&) const = default;
};

// c (m x n) = a (m x k) b (k x n), row-major floats.
struct LibraryProduct {
  BufferId a, b, c;
  int m = 0, n = 0, k = 0;

  bool operator==(const LibraryProduct&) const = default;
};

// A call of the vendor's library, which only a GPU can run.
using LibraryCall = std::variant<LibraryTranspose, LibraryProduct>;

constexpr const char* kNoPtx = "a library call has no PTX to trace";

using Step = std::variant<Launch, Fill, Copy, LibraryCall>;

// A buffer that a module's variable holds while the work runs. It is copied in before the first step. If a
// step may write it, then every step finds it there, and it is copied back after the last.
struct Placement {
  BufferId buffer;
  ModulePtr module;
  std::string symbol;
  bool is_written = false;

  bool operator==(const Placement&) const = default;
};

struct Work {
  std::vector<Step> before, timed, after;
  std::vector<Placement> placements;

  Work() = default;
  template <std::convertible_to<Step> Only>
  Work(Only step) : timed{std::move(step)} {}

  // In the order in which they run.
  std::vector<const Step*> steps() const;
  std::vector<const Launch*> launches() const;

  bool is_timed(const Step* step) const { return step >= timed.data() && step < timed.data() + timed.size(); }
  bool has_untimed_part() const { return !before.empty() || !after.empty() || !placements.empty(); }
  bool operator==(const Work&) const = default;
};

// What they may do to a buffer; nothing if they do not name it. Reading what one of them has just filled or
// copied over the whole buffer is no read, since it does not depend on what was there.
std::optional<Use> use_of(const Step& step, BufferId buffer);
std::optional<Use> use_of(std::span<const Step> steps, BufferId buffer);
std::optional<Use> use_of(const Work& work, BufferId buffer);

// The buffer that the step overwrites from end to end, if it is a fill or a copy that does.
std::optional<BufferId> overwritten_by(const Step& step);

// "block_sums<128>", "fill total"
std::string name_of(const Step& step, std::span<const Buffer> buffers);

}  // namespace gpumem

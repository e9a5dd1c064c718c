#pragma once

// Every block and every round of a loop makes much the same requests, only at other addresses. What follows
// from the lanes' places relative to each other is worked out once and kept.

#include <span>
#include <vector>

#include "model/request.hpp"
#include "trace/machine/lanes.hpp"

namespace gpumem::trace {

struct RequestShape {
  model::Space space = model::Space::shared;
  model::Op op = model::Op::load;
  int width = 0;  // bytes a lane
  Mask lanes = 0;

  bool operator==(const RequestShape&) const = default;
};

// Everything is relative to the start of the 128-byte line that the first lane is in.
struct RequestPattern {
  struct Line {
    int32_t index;
    Mask words;  // bit i: some lane touches word i
  };

  alignas(64) PerLane<int32_t> offsets;  // an idle lane repeats the first
  RequestShape shape;
  model::Cost cost;

  // These are for shared memory only.
  int64_t start, end;  // of all that the lanes touch
  bool is_aligned;
  bool has_repeats;  // two active lanes may touch one word
  int line_count;
  std::array<Line, kLanes> touched;

  std::span<const Line> lines() const { return std::span(touched).first(line_count); }
};

// Its pattern lasts until the next one is looked up.
struct PlacedRequest {
  const RequestPattern& pattern;
  uint32_t origin;  // the address of the pattern's line 0
};

class RequestPatterns {
 public:
  // A lane's address is its entry plus `shift`, in 32 bits.
  PlacedRequest place(RequestShape shape, const PerLane<uint32_t>& addresses, uint32_t shift);
  PlacedRequest place(RequestShape shape, const PerLane<std::byte*>& addresses, uint32_t shift);

 private:
  static constexpr int kKeptBits = 10;

  std::vector<RequestPattern> kept_{size_t{1} << kKeptBits};
};

}  // namespace gpumem::trace

#include "trace/machine/lanes.hpp"

namespace gpumem::trace {
namespace {

// A table in place of a shift lets the loops below vectorise on any processor.
constexpr PerLane<Mask> kBits = [] {
  PerLane<Mask> bits{};
  for (int lane = 0; lane < kLanes; ++lane) bits[lane] = bit(lane);
  return bits;
}();

void blend(PerLane<uint32_t>& __restrict to, const PerLane<uint32_t>& __restrict from, Mask lanes) {
  for (int lane = 0; lane < kLanes; ++lane) {
    const uint32_t kept = (lanes & kBits[lane]) == 0 ? ~0U : 0;
    to[lane] = (to[lane] & kept) | (from[lane] & ~kept);
  }
}

}  // namespace

void Register::fill(uint64_t value) {
  low.fill(static_cast<uint32_t>(value));
  high.fill(static_cast<uint32_t>(value >> 32));
}

GPUMEM_LANE_LOOPS Mask Register::true_lanes() const {
  Mask lanes = 0;
#pragma GCC unroll 1
  for (int lane = 0; lane < kLanes; ++lane) lanes |= low[lane] & kBits[lane];
  return lanes;
}

GPUMEM_LANE_LOOPS void Register::assign(const Register& from, Mask lanes, bool wide) {
  if (lanes == kAllLanes) {
    low = from.low;
    if (wide) high = from.high;
  } else {
    blend(low, from.low, lanes);
    if (wide) blend(high, from.high, lanes);
  }
}

}  // namespace gpumem::trace

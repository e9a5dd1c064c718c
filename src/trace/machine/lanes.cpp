#include "trace/machine/lanes.hpp"

namespace gpumem::trace {
namespace {

[[gnu::always_inline]] inline void blend(PerLane<uint32_t>& __restrict to,
                                         const PerLane<uint32_t>& __restrict from, Mask lanes) {
  for (int lane = 0; lane < kLanes; ++lane) {
    const uint32_t kept = (lanes & kLaneBits[lane]) == 0 ? ~0U : 0;
    to[lane] = (to[lane] & kept) | (from[lane] & ~kept);
  }
}

}  // namespace

GPUMEM_VECTOR_LOOPS bool are_consecutive(const PerLane<std::byte*>& pointers, uint64_t bytes) {
  uintptr_t expected = reinterpret_cast<uintptr_t>(pointers[0]), differences = 0;
#pragma GCC unroll 1
  for (int lane = 0; lane < kLanes; ++lane, expected += bytes)
    differences |= reinterpret_cast<uintptr_t>(pointers[lane]) ^ expected;
  return differences == 0;
}

LaneFunction wide_sum() {
  return lanewise<Halves, Halves>([](Halves a, Halves b) {
    const uint32_t low = a.low + b.low;
    return Halves{low, a.high + b.high + (low < a.low ? 1 : 0)};
  });
}

void Register::fill(uint64_t value) {
  low.fill(static_cast<uint32_t>(value));
  high.fill(static_cast<uint32_t>(value >> 32));
}

GPUMEM_VECTOR_LOOPS Mask Register::true_lanes() const {
  Mask lanes = 0;
#pragma GCC unroll 1
  for (int lane = 0; lane < kLanes; ++lane) lanes |= low[lane] & kLaneBits[lane];
  return lanes;
}

GPUMEM_VECTOR_LOOPS Mask Register::lanes_equal_to(uint32_t value) const {
  Mask lanes = 0;
#pragma GCC unroll 1
  for (int lane = 0; lane < kLanes; ++lane) lanes |= kLaneBits[lane] & -static_cast<Mask>(low[lane] == value);
  return lanes;
}

GPUMEM_VECTOR_LOOPS void Register::assign(const Register& from, Mask lanes, bool wide) {
  if (lanes == kAllLanes) {
    low = from.low;
    if (wide) high = from.high;
  } else {
    blend(low, from.low, lanes);
    if (wide) blend(high, from.high, lanes);
  }
}

}  // namespace gpumem::trace

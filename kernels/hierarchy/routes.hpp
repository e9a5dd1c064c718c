#pragma once

#include "experiment/elements.hpp"

namespace hierarchy {

using gpumem::kLineBytes;

constexpr uint32_t kThreads = 1024;

// A ring of cache lines, each of which holds the number of the line `step` further on.
struct Chase {
  uint32_t lines;
  uint32_t step;  // shares no factor with `lines`, so that a lap visits them all
  uint32_t hops;  // that are timed
};

// Blocks start evenly spaced round an array and go on in address order, kThreads elements at a time. So an
// element comes up again only after all others have, for each SM's L1 and for the L2 that they share.
struct Sweep {
  uint32_t elements;  // a multiple of 32
  uint32_t steps;
};

}  // namespace hierarchy

#pragma once

#include "trace/ops/access.hpp"

namespace gpumem::trace {

// The mbarrier that a lane's target points to, in any block of the cluster. Throws Defect before its init.
Mbarrier& mbarrier_at(Warp& warp, int lane, const Targets& target);

// Whoever sees the mbarrier's phase end may touch what has been settled in its agent's name.
void complete_bytes(Warp& warp, Mbarrier& mbarrier, uint64_t bytes);

// cp.async.mbarrier.arrive
void arrive_after_copies(Decoder& d);

}  // namespace gpumem::trace

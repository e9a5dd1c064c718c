#pragma once

// Predicts the shared-memory requests that ptxas makes of a function's loads and stores.
//
// Within a basic block it joins accesses from one base into requests of 8 or 16 bytes, where it can prove
// their alignment. It also drops the parts of a vector load that nothing uses.

#include <unordered_map>

#include "trace/decode/linkage.hpp"

namespace gpumem::trace {

// Both are relative to the statement's address.
struct SharedRequests {
  std::vector<Region> issued;  // none where another statement's request covers this one
  std::vector<Region> used;    // the bytes that matter to the program
};

// A statement without an entry makes just the request that it spells.
using JoinPlan = std::unordered_map<const ptx::Statement*, SharedRequests>;

JoinPlan plan_shared_requests(const LinkedFunction& function, const Linkage& linkage);

}  // namespace gpumem::trace

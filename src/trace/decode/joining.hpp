#pragma once

// Predicts the requests that ptxas makes of a function's loads and stores.
//
// In shared memory it joins up to four elements of one size from one base into a request of up to 16 bytes,
// where it can prove their alignment. A load may fetch one of the four for nothing. Stores join within a
// basic block. A load, global ones too, also serves later loads that can only be reached through it, and
// drops the parts that nothing uses.

#include <unordered_map>

#include "trace/decode/linkage.hpp"
#include "trace/decode/uses.hpp"

namespace gpumem::trace {

// Both are relative to the statement's address.
struct Requests {
  std::vector<Region> issued;  // none where another statement's request covers this one
  std::vector<Region> used;    // the bytes that matter to the program
};

// A statement without an entry makes just the request that it spells.
using JoinPlan = std::unordered_map<const ptx::Statement*, Requests>;

JoinPlan plan_requests(const LinkedFunction& function, const Linkage& linkage, const std::vector<Uses>& uses);

}  // namespace gpumem::trace

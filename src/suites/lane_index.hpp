#pragma once

// The parameters that `banks` and `coalescing` share.

#include <functional>

#include "suites/suite.hpp"

namespace gpumem {

using LaneIndex = std::function<int64_t(int lane)>;

// The user's own expression in `lane`. It has no default, and takes the place of `pattern`.
Parameter index_parameter(int64_t largest);
LaneIndex lane_index(const std::string& expression);

Parameter width_parameter(std::vector<std::string> defaults);

// Removes every parameter but these.
void keep_only(Params& params, const std::vector<std::string>& names);

}  // namespace gpumem

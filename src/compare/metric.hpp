#pragma once

#include <vector>

#include "results/metrics.hpp"

namespace gpumem::compare {

inline constexpr const Metric* kTime = &*MetricId("time_us");

using Metrics = std::vector<const Metric*>;

}  // namespace gpumem::compare

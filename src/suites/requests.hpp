#pragma once

// The experiments of `banks` and `coalescing`, for any request that the model can cost.

#include <string>
#include <utility>
#include <vector>

#include "model/request.hpp"
#include "suites/suite.hpp"

namespace gpumem {

constexpr uint32_t kUsualRounds = 64;

// Adds a variant for each named request to shared or constant memory, which measures its cycles.
void add_timed_requests(Experiment& experiment, const Target& target,
                        const std::vector<std::pair<std::string, model::Request>>& requests,
                        uint32_t rounds = kUsualRounds);

// Adds a variant that repeats the request all through a buffer that streams from DRAM.
void add_global_request(Experiment& experiment, const Target& target, const model::Request& request);

}  // namespace gpumem

#pragma once

// Plans for cards that are not here, and rows as if those had run.

#include <functional>
#include <string>
#include <vector>

#include "experiment/experiment.hpp"
#include "results/result.hpp"

namespace gpumem::testing {

// A T4's limits, with 4 GiB of memory.
Device small_turing();

// What `gpumem run --suite SUITE --set ASSIGNMENT...` would run on that card.
std::vector<Experiment> card_plan(const Device& device, const std::string& suite,
                                  const std::vector<std::string>& assignments = {});

// Throws if there is none of that name.
const Variant& variant_of(const Experiment& experiment, const std::string& name);

// The suite's finding on an H100 where each row takes 100 us, unless `script` changes it.
std::string scripted_finding(const std::string& suite, const std::vector<std::string>& assignments,
                             const std::function<void(Row&)>& script);

inline Estimate exactly(double value) { return {value, value, value}; }

}  // namespace gpumem::testing

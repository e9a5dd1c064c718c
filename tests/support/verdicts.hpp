#pragma once

// The configs of tests/data/verdicts name each variant after the outcome that it must have:
//
//   right       ok, and within max_excess        unproven    neither ok nor given a speedup
//   buggy       wrong                            invalid     refused, failed or wrong
//   conflicted  ok, but over max_excess          even        as fast as the first variant, within a half
//   any         whatever it turns out to be

#include <string>
#include <vector>

#include "support/results.hpp"

namespace gpumem::testing {

// Gives the results of `gpumem COMMAND` on tests/data/verdicts/NAME.json, having checked every row's outcome.
// A NAME with a slash is relative to tests/data.
Report expect_named_outcomes(const std::string& command, const std::string& name,
                             const std::vector<std::string>& options = {});

}  // namespace gpumem::testing

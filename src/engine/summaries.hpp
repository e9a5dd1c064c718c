#pragma once

#include "executor/executor.hpp"
#include "results/output_summary.hpp"

namespace gpumem {

// Of the outputs that one launch of `variant` has left at `bindings`.
OutputSummaries summarise_outputs(const Experiment& experiment, const Variant& variant, Memory& memory,
                                  const Bindings& bindings, const std::optional<Sample>& sample);

}  // namespace gpumem

#pragma once

// What follows from a row's times and counts.

#include <vector>

#include "experiment/device.hpp"
#include "experiment/experiment.hpp"
#include "results/result.hpp"

namespace gpumem {

// Rates, and the speedup over `baseline`.
void derive_figures(Row& row, const Experiment& experiment, const Variant& variant, const Row& baseline,
                    const Device& device);

// A gate that could not be evaluated fails.
void apply_gate(Row& row, uint64_t max_excess);

}  // namespace gpumem

#pragma once

// What follows from a row's times and counts.

#include <vector>

#include "core/device.hpp"
#include "core/experiment.hpp"
#include "core/result.hpp"

namespace gpumem {

// Rates, and the speedup over `baseline`.
void derive_figures(Row& row, const Variant& variant, const Row& baseline, const Device& device);

// (load + compute - both) / min(load, compute). It is negative where doing both takes longer than the two in
// turn.
void derive_overlaps(const Experiment& experiment, std::vector<Row>& rows);

// A gate that could not be evaluated fails.
void apply_gate(Row& row, uint64_t max_excess);

}  // namespace gpumem

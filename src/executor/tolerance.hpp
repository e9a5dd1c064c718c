#pragma once

// Finds the scale against which small elements of an array are compared.
//
// The root mean square would do, were it not that one huge element, or a mask of -1e9, inflates it until any
// value passes. So magnitudes are split into populations wherever few lie in between. Each population is a
// tier with a scale of its own: its root mean square, but at most a few times its typical magnitude.

#include <vector>

#include "experiment/element_values.hpp"

namespace gpumem {

// How many elements lie in each of the kBins bins of bin_of().
using Histogram = std::vector<uint64_t>;

// With its tiers filled in, and no error allowed yet.
Tolerance tolerance_for(DType type, const Histogram& magnitudes);

}  // namespace gpumem

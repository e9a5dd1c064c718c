#pragma once

#include <cstddef>
#include <vector>

namespace gpumem {

// A figure and its 95% interval.
struct Estimate {
  double value = 0, low = 0, high = 0;

  // The further end of the interval, as a share of the value.
  double uncertainty() const;
};

// With fewer samples, not even their whole range holds the median 95% of the time.
constexpr size_t kFewestSamples = 6;

// The interval comes from order statistics, so it assumes no distribution.
Estimate median_of(std::vector<double> samples);

// The interval pairs the opposite ends of the two, which errs on the wide side.
Estimate ratio_of(const Estimate& numerator, const Estimate& denominator);

enum class Change { faster, slower, none };

// Two launches of one kernel can differ by this much for a whole run, through where their code and graphs
// lie.
constexpr double kResolution = 0.01;

Change change_of(const Estimate& speedup);

}  // namespace gpumem

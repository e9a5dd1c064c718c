#include "util/statistics.hpp"

#include <algorithm>
#include <cmath>

namespace gpumem {
namespace {

// The most samples that can be dropped from each end, while the chance that the median is among those of one
// end stays within 2.5%. How many samples fall below the median is binomial.
size_t droppable(size_t samples) {
  const auto n = static_cast<double>(samples);
  double log_chance = -n * std::log(2.0);
  double tail = std::exp(log_chance);
  for (size_t dropped = 0;; ++dropped) {
    const auto below = static_cast<double>(dropped + 1);
    log_chance += std::log((n - below + 1) / below);
    tail += std::exp(log_chance);
    if (tail > 0.025) return dropped;
  }
}

}  // namespace

double Estimate::uncertainty() const { return std::max(high - value, value - low) / value; }

Estimate median_of(std::vector<double> samples) {
  std::ranges::sort(samples);
  const size_t n = samples.size();
  const double median = (samples.at((n - 1) / 2) + samples.at(n / 2)) / 2;
  const size_t dropped = droppable(n);
  return {median, samples[dropped], samples[n - 1 - dropped]};
}

Estimate ratio_of(const Estimate& numerator, const Estimate& denominator) {
  return {numerator.value / denominator.value, numerator.low / denominator.high,
          numerator.high / denominator.low};
}

Change change_of(const Estimate& speedup) {
  if (speedup.low > 1 + kResolution) return Change::faster;
  if (speedup.high < 1 / (1 + kResolution)) return Change::slower;
  return Change::none;
}

}  // namespace gpumem

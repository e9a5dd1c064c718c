#include "report/axis.hpp"

#include <algorithm>
#include <cmath>

#include "report/quantities.hpp"

namespace gpumem::report {
namespace {

// The narrowest and the widest between neighbouring ticks.
std::pair<double, double> gaps_of(const Axis& axis) {
  double narrowest = 1, widest = 0;
  for (size_t i = 1; i < axis.ticks.size(); ++i) {
    const double gap = axis.share(axis.ticks[i].value) - axis.share(axis.ticks[i - 1].value);
    narrowest = std::min(narrowest, gap);
    widest = std::max(widest, gap);
  }
  return {narrowest, widest};
}

}  // namespace

double Axis::share(double value) const {
  const auto scaled = [&](double x) {
    if (scale == Scale::ordinal)
      return static_cast<double>(std::ranges::lower_bound(ticks, x, {}, &Tick::value) - ticks.begin());
    // A sweep of doublings often starts at zero, which then stands one doubling before the next value.
    return scale == Scale::logarithmic ? std::log2(x > 0 ? x : ticks.at(1).value / 2) : x;
  };
  return high > low ? (scaled(value) - scaled(low)) / (scaled(high) - scaled(low)) : 0.5;
}

Axis value_axis(double least, double most) {
  constexpr double kMostSteps = 5;
  least = std::min(least, 0.0);
  most = most > least ? std::max(most, 0.0) : least == 0 ? 1 : 0;
  const double rough = (most - least) / kMostSteps;
  const double decade = std::pow(10, std::floor(std::log10(rough)));
  const double step = decade * (rough <= decade ? 1 : rough <= 2 * decade ? 2 : rough <= 5 * decade ? 5 : 10);

  Axis axis{.low = step * std::floor(least / step), .high = most + (most - least) / 25};
  for (auto i = static_cast<int>(std::floor(least / step)); i * step <= axis.high; ++i)
    axis.ticks.push_back({i * step, brief(i * step)});
  return axis;
}

Axis sweep_axis(std::vector<Axis::Tick> values) {
  std::ranges::sort(values, {}, &Axis::Tick::value);
  const auto repeats = std::ranges::unique(values, {}, &Axis::Tick::value);
  values.erase(repeats.begin(), repeats.end());
  const auto with = [&](Axis::Scale scale) {
    return Axis{values.front().value, values.back().value, scale, values};
  };

  constexpr size_t kFew = 12;
  constexpr double kMerging = 0.02;
  Axis axis = with(Axis::Scale::linear);
  if (axis.low >= 0 && gaps_of(with(Axis::Scale::logarithmic)).second < gaps_of(axis).second)
    axis.scale = Axis::Scale::logarithmic;
  if (values.size() <= kFew && gaps_of(axis).first < kMerging) axis.scale = Axis::Scale::ordinal;
  return axis;
}

}  // namespace gpumem::report

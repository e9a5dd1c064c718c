#pragma once

#include <string>
#include <vector>

namespace gpumem::report {

// Maps values onto 0 to 1.
struct Axis {
  enum class Scale { linear, logarithmic, ordinal };
  struct Tick {
    double value;
    std::string text;
  };

  double low = 0, high = 1;
  Scale scale = Scale::linear;
  std::vector<Tick> ticks;

  double share(double value) const;
};

// Holds zero and all the values, with ticks at round numbers.
Axis value_axis(double least, double most);

// Has a tick at each value of a sweep, and is logarithmic where that spreads them more evenly. A few values
// of which two would merge, as 32 and 33 do after doublings, are set evenly in their order.
Axis sweep_axis(std::vector<Axis::Tick> values);

}  // namespace gpumem::report

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "results/result.hpp"

namespace gpumem::report {

// A figure that can be plotted: as a card measured it, as the model or a trace predicts it, or both.
struct Quantity {
  std::string_view title;
  std::string_view unit;
  std::optional<MetricId> measured;
  std::vector<MetricId> predicted;  // they add up

  std::optional<double> in(const Row& row) const { return measured ? measured_in(row) : predicted_in(row); }
  std::optional<double> measured_in(const Row& row) const;
  std::optional<double> predicted_in(const Row& row) const;
};

// What says most of this row: one figure if it was timed, else its counts. None for a row that is wrong.
std::vector<const Quantity*> quantities_of(const Row& row);

// "2950", "32.1", "1.05M"
std::string brief(double value);

}  // namespace gpumem::report

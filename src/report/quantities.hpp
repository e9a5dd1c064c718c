#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/result.hpp"

namespace gpumem::report {

// A figure that can be plotted: as a card measured it, as the model or a trace predicts it, or both.
struct Quantity {
  using Getter = std::optional<double> (*)(const Row&);

  const char* title;
  const char* unit;
  Getter measured = nullptr;
  Getter predicted = nullptr;

  std::optional<double> in(const Row& row) const { return measured ? measured(row) : predicted(row); }
  std::optional<double> measured_in(const Row& row) const { return measured ? measured(row) : std::nullopt; }
  std::optional<double> predicted_in(const Row& row) const {
    return predicted ? predicted(row) : std::nullopt;
  }
};

// What says most of this row: one figure if it was timed, else its counts. None for a row that is wrong.
std::vector<const Quantity*> quantities_of(const Row& row);

// "2950", "32.1", "1.05M"
std::string brief(double value);

}  // namespace gpumem::report

#pragma once

#include <string>
#include <vector>

#include "compare/card.hpp"

namespace gpumem::compare {

// The cards of a CSV or JSON result file: at least one, each with at least one row. With a `metric`, columns
// that it does not need are not looked at. Throws InputError with the file and the line.
std::vector<Card> read_cards(const std::string& path, const Metric* metric);

}  // namespace gpumem::compare

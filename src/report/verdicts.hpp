#pragma once

// What compare and outliers found, in each format.

#include <string>

#include "compare/comparison.hpp"
#include "compare/fleet.hpp"
#include "report/page.hpp"

namespace gpumem::report {

// Without `every_row`, long lists stop after their worst rows and say how many more there are.
std::string to_page(const compare::Comparison& comparison, const Page& page, bool every_row);
std::string to_page(const compare::Fleet& fleet, const Page& page, bool every_row);

std::string to_json(const compare::Comparison& comparison);
std::string to_json(const compare::Fleet& fleet);

}  // namespace gpumem::report

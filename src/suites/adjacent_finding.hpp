#pragma once

#include "suites/finding.hpp"

namespace gpumem {

std::string adjacent_finding(Rows rows);

}  // namespace gpumem

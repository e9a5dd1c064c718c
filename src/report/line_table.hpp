#pragma once

#include "report/keyed_table.hpp"

namespace gpumem::report {

// The source lines of traced rows with their costs: all of them, or those that are worth a reader's
// attention.
Table line_table(std::span<const Row> rows, bool every_line);

}  // namespace gpumem::report

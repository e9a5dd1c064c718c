#pragma once

// What is shown of a run, whatever the format.

#include <span>
#include <string>
#include <vector>

#include "report/table.hpp"
#include "results/result.hpp"

namespace gpumem::report {

// Of one suite's rows: times, traffic and costly source lines, as far as the rows have them. Rows with other
// parameters start new tables.
std::vector<Table> tables_of(std::span<const Row> rows);

// Every source line that a trace saw touch memory.
std::vector<Table> source_tables_of(std::span<const Row> rows);

// What the marks and titles in the tables of these rows mean.
std::vector<std::string> legend_of(std::span<const Row> rows);

}  // namespace gpumem::report

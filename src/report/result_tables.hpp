#pragma once

// What is shown of a run, whatever the format.

#include <span>
#include <string>
#include <vector>

#include "core/result.hpp"
#include "report/table.hpp"

namespace gpumem::report {

// Of one suite's rows: times, traffic and costly source lines, as far as the rows have them. Rows with other
// parameters start new tables.
std::vector<Table> tables_of(std::span<const Row> rows);

// Every source line that a trace saw touch memory.
std::vector<Table> source_tables_of(std::span<const Row> rows);

// Of rows that all have the same parameters, those that have one value throughout.
Params constant_params(std::span<const Row> rows);

// The notes of rows that have figures. Other rows show theirs in the table.
std::vector<std::string> notes_of(std::span<const Row> rows);

// What the marks and titles in the tables of these rows mean.
std::vector<std::string> legend_of(std::span<const Row> rows);

// "NVIDIA H100 80GB HBM3", with its number and UUID where there are several cards.
std::string identify(const Device& device, const Results& results);

// "NVIDIA H100 80GB HBM3, 3352 GB/s at the pins, ..."
std::string describe(const Device& device, const Results& results);

// "21 rows: 20 ok, 1 wrong."
std::string tally(const Results& results);

}  // namespace gpumem::report

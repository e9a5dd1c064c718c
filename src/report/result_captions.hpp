#pragma once

// The sentences around a run's tables, whatever the format.

#include <span>
#include <string>
#include <vector>

#include "results/result.hpp"

namespace gpumem::report {

// The notes of rows that have figures. Other rows show theirs in the table.
std::vector<std::string> notes_of(std::span<const Row> rows);

// "NVIDIA H100 80GB HBM3", with its number and UUID where there are several cards.
std::string identify(const Device& device, const Results& results);

// "NVIDIA H100 80GB HBM3, 3352 GB/s at the pins, ..."
std::string describe(const Device& device, const Results& results);

// "21 rows: 20 ok, 1 wrong."
std::string tally(const Results& results);

}  // namespace gpumem::report

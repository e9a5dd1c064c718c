#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "results/result.hpp"

namespace gpumem::testing {

struct Report {
  int status = 0;
  std::string err;
  std::vector<Row> rows;

  // The first row of that variant. Throws if there is none.
  const Row& row(const std::string& variant) const;
  const Row& row(const std::string& suite, const std::string& variant) const;

  ptrdiff_t count(Status wanted) const { return std::ranges::count(rows, wanted, &Row::status); }
};

// Runs gpumem with `--json -` added, and reads the rows back.
Report results_of(std::vector<std::string> arguments, const std::vector<std::string>& environment = {});

// Expects exit status 0, some rows, and each of them ok.
void expect_all_ok(const Report& report);

// Expects the counts of tests/data/FOLDER/h100-counts.csv, which an H100's counters gave, and says how many
// rows it has.
size_t expect_hardware_counts(const Report& report, const std::string& folder);

}  // namespace gpumem::testing

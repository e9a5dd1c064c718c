#pragma once

#include <span>

#include "report/table.hpp"
#include "results/result.hpp"

namespace gpumem::report {

// The parameters that have one value in all of `rows`, which must have the same names.
Params constant_params(std::span<const Row> rows);

// A table whose lines begin with the parameters that vary, and the variant.
class KeyedTable {
 public:
  explicit KeyedTable(std::span<const Row> rows);

  Table::Line& add_line(const Row& row);

  Table table;

 private:
  std::vector<std::string> names_;
};

}  // namespace gpumem::report

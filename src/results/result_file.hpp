#pragma once

// The one reader of saved results, in JSON or CSV. Its functions throw InputError.

#include <string>
#include <vector>

#include "results/csv.hpp"

namespace gpumem {

struct ResultFile {
  struct Origin {
    std::string place;  // for messages: "line 7", "results[5]"
    Conditions conditions;
  };

  Results results;              // with at least one row; a CSV file gives nothing else
  std::vector<Origin> origins;  // of each row
};

ResultFile parse_result_file(std::string bytes, const ColumnFilter& wanted);

// Everything that a file holds, which must be all that a report needs.
Results parse_results(std::string bytes);

}  // namespace gpumem

#pragma once

// A CSV file of results, however a spreadsheet has saved it, as the JSON objects that its rows stand for.

#include <functional>
#include <string_view>

#include "results/result_json.hpp"

namespace gpumem {

// Says whether a column is to be read. The others may hold anything.
using ColumnFilter = std::function<bool(std::string_view column)>;

// Throws InputError with the line.
void read_csv(std::string_view text, const ColumnFilter& wanted,
              const std::function<void(const Json& row, size_t line)>& take);

}  // namespace gpumem

#include "report/keyed_table.hpp"

#include <algorithm>

namespace gpumem::report {

Params constant_params(std::span<const Row> rows) {
  Params constant = rows.front().params;
  std::erase_if(constant, [&](const auto& pair) {
    return std::ranges::any_of(rows,
                               [&](const Row& row) { return row.params.at(pair.first) != pair.second; });
  });
  return constant;
}

KeyedTable::KeyedTable(std::span<const Row> rows) {
  const Params constant = constant_params(rows);
  for (const auto& [name, value] : rows.front().params) {
    if (!constant.contains(name)) names_.push_back(name);
  }
  for (const std::string& name : names_) table.columns.push_back({name});
  table.point_columns = names_.size();
  table.columns.push_back({"variant"});
}

Table::Line& KeyedTable::add_line(const Row& row) {
  Table::Line& line = table.lines.emplace_back();
  for (const std::string& name : names_) line.cells.push_back({row.params.at(name), Ink::cyan});
  line.cells.push_back({row.variant});
  return line;
}

}  // namespace gpumem::report

#include <nlohmann/json.hpp>

#include "core/result_json.hpp"
#include "core/text.hpp"
#include "report/json_text.hpp"
#include "report/results.hpp"

namespace gpumem::report {
namespace {

std::string csv_text(const std::string& raw) {
  std::string text = printable(raw);
  if (looks_like_formula(text)) text.insert(0, "'");
  if (text.find_first_of(",;\"") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + "\"";
}

// The row as JSON has it, less what does not fit a cell.
Json csv_fields(const Row& row, const Results& results) {
  Json fields = row_in_run(row, results);
  fields.erase("samples_us");
  fields.erase("lines");
  fields["params"] = format_params(row.params);
  fields["flags"] = join(fields["flags"].get<std::vector<std::string>>(), " ");
  // It comes last, so that the columns before it keep their places.
  const Json outputs = fields["outputs"];
  fields.erase("outputs");
  fields["outputs"] = outputs.empty() ? "" : outputs.dump(-1, ' ', false, Json::error_handler_t::replace);
  return fields;
}

}  // namespace

std::string to_json(const Results& results) { return json_text(results); }

std::string to_csv(const Results& results) {
  std::vector<std::string> cells;
  const Json columns = csv_fields({}, results);
  for (const auto& [name, value] : columns.items()) cells.push_back(name);
  std::string text = join(cells, ",") + "\n";
  for (const Row& row : results.rows) {
    cells.clear();
    for (const Json& value : csv_fields(row, results)) {
      cells.push_back(value.is_null() ? "" : value.is_string() ? csv_text(value) : value.dump());
    }
    text += join(cells, ",") + "\n";
  }
  return text;
}

}  // namespace gpumem::report

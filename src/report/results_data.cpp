#include <nlohmann/json.hpp>

#include "report/json_text.hpp"
#include "report/results.hpp"
#include "results/result_json.hpp"
#include "util/text.hpp"
#include "util/unicode.hpp"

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

// Scripts may count on the places of these columns. Any other field of a row follows them.
constexpr std::string_view kLeadingColumns =
    "suite variant params status note time_us time_low_us time_high_us gb_per_s percent_of_pin tflop_per_s "
    "overlap_percent speedup speedup_low speedup_high baseline flags bytes registers shared_bytes "
    "local_bytes "
    "occupancy cycles latency_ns predicted_cycles bytes_per_cycle predicted_sectors global_load_sectors "
    "global_store_sectors local_sectors shared_load_wavefronts shared_store_wavefronts l1_hit_percent "
    "l2_read_sectors dram_read_bytes dram_write_bytes estimated gate_passed sm_clock_mhz copies launches "
    "device "
    "gpu host format cache method complete seed outputs";

// The row as JSON has it, less what does not fit a cell.
Json csv_fields(const Row& row, const Results& results) {
  Json fields = row_in_run(row, results);
  for (const char* list : {"steps", "samples_us", "lines"}) fields.erase(list);
  fields["params"] = format_params(row.params);
  fields["flags"] = join(fields["flags"].get<std::vector<std::string>>(), " ");
  Json& outputs = fields["outputs"];
  outputs = outputs.empty() ? "" : json_line(outputs);
  return fields;
}

}  // namespace

std::string to_json(const Results& results) { return json_text(results); }

std::string to_csv(const Results& results) {
  std::vector<std::string> columns = split(kLeadingColumns, ' ');
  const Json blank_row = csv_fields({}, results);
  for (const auto& [name, value] : blank_row.items()) {
    if (!std::ranges::contains(columns, name)) columns.push_back(name);
  }
  std::string text = join(columns, ",") + "\n";
  for (const Row& row : results.rows) {
    const Json fields = csv_fields(row, results);
    std::vector<std::string> cells;
    for (const std::string& column : columns) {
      const Json& value = fields.at(column);
      cells.push_back(value.is_null() ? "" : value.is_string() ? csv_text(value) : value.dump());
    }
    text += join(cells, ",") + "\n";
  }
  return text;
}

}  // namespace gpumem::report

#pragma once

// A row of a CSV or JSON file as text, cut down to the columns that a gate reads.

#include <algorithm>
#include <array>
#include <functional>
#include <optional>
#include <string_view>

#include "compare/metric.hpp"
#include "results/result.hpp"

namespace gpumem::compare {

inline constexpr auto kColumns = [] {
  constexpr auto kOthers = std::to_array<std::string_view>(
      {"suite",        "variant", "params",      "status",      "note",         "device",
       "host",         "gpu",     "cache",       "method",      "format",       "complete",
       "estimated",    "flags",   "gate_passed", "time_low_us", "time_high_us", "speedup_low",
       "speedup_high", "seed",    "outputs"});
  std::array<std::string_view, kMetrics.size() + kOthers.size()> names;
  std::ranges::copy(kOthers, std::ranges::transform(kMetrics, names.begin(), &Metric::column).out);
  return names;
}();

// The metrics come first, so each has the same index here as in kMetrics.
constexpr std::optional<size_t> find_column(std::string_view name) {
  const auto* found = std::ranges::find(kColumns, name);
  return found == kColumns.end() ? std::nullopt : std::optional<size_t>(found - kColumns.begin());
}

// A name that is looked up while compiling.
struct Column {
  consteval Column(const char* name) : index(find_column(name).value()) {}
  size_t index;
};

struct Cells {
  std::array<std::string_view, kColumns.size()> text;
  size_t line = 0;

  std::string_view operator[](Column column) const { return text[column.index]; }
  std::string_view& operator[](Column column) { return text[column.index]; }
};

// The same whether it comes from JSON or from CSV, which has no control characters and guards formulas.
std::string name_in(std::string_view cell);
std::string sorted_params(std::string_view cell);

// These throw InputError. An empty status is ok.
bool truth_of(const Cells& cells, Column column, bool otherwise);
Status status_in(std::string_view cell);

// The cells last only for the call.
using TakeCells = std::function<void(const Cells&)>;

// The rest throw InputError with the line.

// Finds the header, whatever stands above it, and learns the separator from it.
char csv_separator(std::string_view text);
void scan_csv(std::string_view text, const TakeCells& take_row);

// `take_run` gets the members that stand outside "results": those before it, and at the end all of them.
void scan_json(std::string_view text, const TakeCells& take_row, const TakeCells& take_run);

}  // namespace gpumem::compare

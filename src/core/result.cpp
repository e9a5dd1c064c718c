#include "core/result.hpp"

#include <algorithm>
#include <array>

namespace gpumem {

std::string name_of(Status status) {
  return std::array{"ok", "wrong", "failed", "unchecked", "skipped"}.at(static_cast<size_t>(status));
}

std::string name_of(Flag flag) {
  return std::array{"cache-resident", "launch-bound", "noisy", "throttled", "spills"}.at(
      static_cast<size_t>(flag));
}

std::vector<Row> Results::rows_of(const Summary& summary) const {
  std::vector<Row> chosen;
  std::ranges::copy_if(rows, std::back_inserter(chosen),
                       [&](const Row& row) { return row.suite == summary.suite && row.gpu == summary.gpu; });
  return chosen;
}

std::vector<std::span<const Row>> by_point(std::span<const Row> rows) {
  std::vector<std::span<const Row>> points;
  while (!rows.empty()) {
    const auto next =
        std::ranges::find_if(rows, [&](const Row& row) { return row.params != rows[0].params; });
    points.emplace_back(rows.begin(), next);
    rows = {next, rows.end()};
  }
  return points;
}

}  // namespace gpumem

#include "results/result.hpp"

#include <algorithm>
#include <array>

#include "util/lists.hpp"
#include "util/text.hpp"

namespace gpumem {

bool looks_like_formula(std::string_view text) { return trim(text).substr(0, 1).find_first_of("=+-@") == 0; }

std::string name_of(Status status) {
  return std::array{"ok", "wrong", "failed", "unchecked", "skipped"}.at(static_cast<size_t>(status));
}

std::string name_of(Flag flag) {
  return std::array{"cache-resident", "launch-bound", "noisy",      "throttled",
                    "disturbed",      "spills",       "above-pins", "sampled"}
      .at(static_cast<size_t>(flag));
}

std::optional<Estimate> Row::estimate(MetricId metric) const {
  if (metric->has_interval()) return metric->kind == Metric::Kind::speedup ? speedup : time_us;
  const std::optional<double> value = figures[metric];
  return value ? std::optional(Estimate{*value, *value, *value}) : std::nullopt;
}

void Row::set(MetricId metric, const Estimate& estimate) {
  if (metric->has_interval()) {
    (metric->kind == Metric::Kind::speedup ? speedup : time_us) = estimate;
  } else {
    figures[metric] = estimate.value;
  }
}

std::vector<Row> Results::rows_of(const Summary& summary) const {
  return those_of(rows, [&](const Row& row) { return row.suite == summary.suite && row.gpu == summary.gpu; });
}

Results Results::of_card(const Device& device) const {
  Results part = *this;
  part.devices = {device};
  std::erase_if(part.summaries, [&](const Summary& summary) { return summary.gpu != device.uuid; });
  std::erase_if(part.rows, [&](const Row& row) { return row.gpu != device.uuid; });
  return part;
}

std::vector<std::span<const Row>> by_point(std::span<const Row> rows) {
  std::vector<std::span<const Row>> points;
  while (!rows.empty()) {
    const auto next = std::ranges::find_if(
        rows, [&](const Row& row) { return row.params != rows[0].params || row.suite != rows[0].suite; });
    points.emplace_back(rows.begin(), next);
    rows = {next, rows.end()};
  }
  return points;
}

}  // namespace gpumem

#include "compare/median.hpp"

#include <cmath>
#include <map>

namespace gpumem::compare {
namespace {

// The median, unless faster cards show that most of the fleet is slow. A quarter of the cards show that by
// passing the threshold. One card alone, which may just be lucky, must be far ahead.
double standard_of(std::vector<double> values, const Metric& metric, double threshold_percent) {
  constexpr double kFarAheadPercent = 30;
  const double median = median_of(values).value;
  if (metric.kind == Metric::Kind::count || metric.kind == Metric::Kind::speedup) return median;
  std::ranges::sort(values);
  if (metric.more_is_better()) std::ranges::reverse(values);
  const auto is_ahead = [&](double value, double of, double percent) {
    return 100 * std::abs(of - value) > percent * value;
  };
  const double quartile = values[(values.size() - 1) / 4];
  const double standard = is_ahead(quartile, median, threshold_percent) ? quartile : median;
  return is_ahead(values[0], standard, std::max(kFarAheadPercent, threshold_percent)) ? values[0] : standard;
}

// Those that most cards agree on, if any do.
const OutputSummaries& usual_outputs(const std::vector<const Record*>& rows) {
  const Record* leader = rows.front();
  int lead = 0;
  for (const Record* row : rows) {
    if (row->outputs.empty()) continue;
    if (lead == 0) leader = row;
    lead += change_between(leader->outputs, row->outputs).empty() ? 1 : -1;
  }
  return leader->outputs;
}

Record median_row(std::vector<const Record*> rows, const Rules& rules) {
  const auto middle = rows.begin() + static_cast<ptrdiff_t>((rows.size() - 1) / 2);
  std::ranges::nth_element(rows, middle, {}, &Record::severity);
  Record median = **middle;
  median.figures = {};
  median.time_us = median.speedup = std::nullopt;
  std::erase_if(median.flags, [](Flag flag) { return flag == Flag::disturbed || flag == Flag::throttled; });
  median.outputs = usual_outputs(rows);
  for (const Metric& metric : kMetrics) {
    std::vector<double> values;
    for (const Record* row : rows) {
      if (const std::optional<Estimate> estimate = row->find(&metric)) values.push_back(estimate->value);
    }
    if (2 * values.size() < rows.size()) continue;
    const double value = standard_of(std::move(values), metric, rules.threshold_for(median));
    median.set(metric, {value, value, value});
  }
  return median;
}

}  // namespace

Card median_card(const std::vector<const Card*>& cards, const Rules& rules) {
  Card median{.file = cards[0]->file, .device = cards[0]->device};
  std::map<std::string_view, std::vector<const Record*>> by_key;
  for (const Card* card : cards) {
    median.metrics |= card->metrics;
    for (const Record& row : card->rows) by_key[row.key].push_back(&row);
  }
  const Metrics metrics = rules.metrics_among(median.metrics);
  for (const Card* card : cards) {
    rules.check_alike(median, *card, metrics);
    for (std::string Card::* condition : {&Card::seed, &Card::cache, &Card::method}) {
      if (!(median.*condition).empty() || (card->*condition).empty()) continue;
      median.*condition = card->*condition;
      median.file = card->file;
    }
  }
  for (const auto& [key, rows] : by_key) {
    median.rows.emplace_back(median_row(rows, rules)).required = 2 * rows.size() >= cards.size();
  }
  return median;
}

}  // namespace gpumem::compare

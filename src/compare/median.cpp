#include "compare/median.hpp"

#include <map>

namespace gpumem::compare {
namespace {

Record median_row(std::vector<const Record*> rows) {
  const auto middle = rows.begin() + static_cast<ptrdiff_t>((rows.size() - 1) / 2);
  std::ranges::nth_element(rows, middle, {}, &Record::severity);
  Record median = **middle;
  median.figures.clear();
  median.disturbed = false;
  for (const Metric& metric : kMetrics) {
    std::vector<double> values;
    for (const Record* row : rows) {
      if (const Estimate* estimate = row->find(&metric)) values.push_back(estimate->value);
    }
    if (2 * values.size() < rows.size()) continue;
    const double value = median_of(std::move(values)).value;
    median.figures.push_back({&metric, {value, value, value}});
  }
  return median;
}

}  // namespace

Card median_card(const std::vector<const Card*>& cards, const Rules& rules) {
  Card median{.file = cards[0]->file, .device = cards[0]->device};
  std::map<Key, std::vector<const Record*>> by_key;
  for (const Card* card : cards) {
    median.metrics |= card->metrics;
    for (const Record& row : card->rows) by_key[row.key].push_back(&row);
  }
  const Metrics metrics = rules.metrics_among(median.metrics);
  for (const Card* card : cards) {
    rules.check_alike(median, *card, metrics);
    for (std::string Card::* condition : {&Card::cache, &Card::method}) {
      if (!(median.*condition).empty() || (card->*condition).empty()) continue;
      median.*condition = card->*condition;
      median.file = card->file;
    }
  }
  for (const auto& [key, rows] : by_key) {
    median.rows.emplace_back(median_row(rows)).required = 2 * rows.size() >= cards.size();
  }
  return median;
}

}  // namespace gpumem::compare

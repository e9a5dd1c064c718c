#include "compare/card.hpp"

#include <fmt/format.h>

#include <map>
#include <unordered_set>

#include "results/result_file.hpp"
#include "util/error.hpp"
#include "util/files.hpp"
#include "util/text.hpp"

namespace gpumem::compare {
namespace {

ColumnFilter columns_for(const Metric* named) {
  std::unordered_set<std::string_view> columns{
      "suite",       "variant", "params",       "status",   "note", "flags", "estimated",
      "gate_passed", "outputs", "sm_clock_mhz", "device",   "host", "gpu",   "pci_address",
      "cache",       "method",  "format",       "complete", "seed"};
  for (const Metric& metric : kMetrics) {
    if (&metric == kTime || (named != nullptr ? &metric == named : metric.gate_rank != Metric::kNever))
      columns.insert({metric.column, metric.low_column, metric.high_column});
  }
  return [columns = std::move(columns)](std::string_view column) { return columns.contains(column); };
}

// The same whether it comes from JSON or from CSV, which has no control characters and guards formulas.
std::string plain_name(std::string_view text) {
  const std::string_view unguarded = text.substr(std::min(text.find_first_not_of('\''), text.size()));
  return printable(trim(unguarded.size() < text.size() && looks_like_formula(unguarded) ? unguarded : text));
}

std::string point_of(const Params& params) {
  std::vector<std::string> pairs = split(plain_name(format_params(params)), ' ');
  std::ranges::stable_sort(pairs, {},
                           [](const std::string& pair) { return lowercase(pair.substr(0, pair.find('='))); });
  return join(pairs, " ");
}

Record record_of(Row row, size_t position) {
  for (std::string* text : {&row.suite, &row.variant, &row.note}) *text = plain_name(*text);
  if (row.suite.empty() || row.variant.empty()) throw InputError("a row needs a suite and a variant");
  if (row.status == Status::ok && !row.is_failure()) row.note.clear();
  if (!row.has_figures()) row.outputs.clear();
  std::string point = point_of(row.params);
  std::string key = lowercase(row.suite + "\n" + row.variant + "\n" + point);
  return {std::move(row), std::move(point), std::move(key), position};
}

// A card's rows must agree on how they were taken. A blank cell agrees with anything.
void note_conditions(Card& card, const Row& row, const Conditions& conditions) {
  const auto note = [](std::string& known, const char* column, const std::string& text) {
    if (text.empty() || text == known) return;
    const std::string name = plain_name(text);
    if (known.empty()) known = name;
    if (lowercase(known) == lowercase(name)) return;
    throw InputError(
        fmt::format("{} is '{}', but '{}' in the same card's other rows; keep each run in its own file",
                    column, name, known));
  };
  note(card.device, "device", row.device);
  note(card.cache, "cache", conditions.cache);
  note(card.method, "method", conditions.method);
  note(card.seed, "seed", conditions.seed ? std::to_string(*conditions.seed) : "");
  if (card.pci_address.empty()) card.pci_address = plain_name(row.pci_address);
  card.complete &= conditions.complete;
}

// Sorting the rows themselves would move each of them many times.
void sort_rows(Card& card, const ResultFile& file) {
  std::map<std::string_view, Record*> by_key;
  for (Record& row : card.rows) {
    const auto [first, is_new] = by_key.try_emplace(row.key, &row);
    if (is_new) continue;
    throw InputError(fmt::format("{}: duplicate key: '{}' is also on {}", file.origins[row.position].place,
                                 row.name(), file.origins[first->second->position].place));
  }
  std::vector<Record> sorted;
  sorted.reserve(by_key.size());
  for (const auto& [key, row] : by_key) sorted.push_back(std::move(*row));
  card.rows = std::move(sorted);
}

std::vector<Card> cards_in(ResultFile file, const std::string& path) {
  std::vector<Card> cards;
  std::map<std::string, size_t> by_name;
  for (size_t i = 0; i < file.origins.size(); ++i) {
    Row& row = file.results.rows[i];
    const ResultFile::Origin& origin = file.origins[i];
    Card named{.host = plain_name(origin.conditions.host), .gpu = plain_name(row.gpu)};
    const size_t index = by_name.try_emplace(lowercase(named.name()), cards.size()).first->second;
    if (index == cards.size()) cards.emplace_back(std::move(named)).file = path;
    Card& card = cards[index];
    located(origin.place, [&] {
      note_conditions(card, row, origin.conditions);
      card.rows.push_back(record_of(std::move(row), i));
    });
    for (const Metric& metric : kMetrics) {
      if (card.rows.back().find(&metric)) card.metrics.set(MetricId(metric).index());
    }
  }
  for (Card& card : cards) sort_rows(card, file);
  return cards;
}

}  // namespace

std::vector<Card> read_cards(const std::string& path, const Metric* metric) {
  std::string bytes = read_file(path, kLargestResultFile);
  return located(path,
                 [&] { return cards_in(parse_result_file(std::move(bytes), columns_for(metric)), path); });
}

}  // namespace gpumem::compare

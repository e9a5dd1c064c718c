#include "compare/rules.hpp"

#include <fmt/format.h>

#include <ranges>
#include <set>

#include "results/spreadsheet_numbers.hpp"
#include "util/error.hpp"
#include "util/text.hpp"

namespace gpumem::compare {
namespace {

// Of "suite/variant". Either name may hold a slash itself.
void check_variant(const std::string& name, const std::map<std::string, std::set<std::string>>& variants) {
  std::vector<std::string> suites;
  std::string complaint;
  for (const auto& [suite, own] : variants) {
    suites.push_back(suite);
    if (own.contains(name))
      complaint = fmt::format("'{0}' is a variant: name it with its suite, as in {1}/{0}", name, suite);
    if (!name.starts_with(suite + "/")) continue;
    const std::string variant = name.substr(suite.size() + 1);
    if (own.contains(variant)) return;
    complaint = unknown_name("variant", variant, {own.begin(), own.end()});
  }
  throw InputError(complaint.empty() ? unknown_name("suite", name.substr(0, name.find('/')), suites)
                                     : complaint);
}

}  // namespace

bool may_be_same(const std::string& a, const std::string& b) {
  return a.empty() || b.empty() || lowercase(a) == lowercase(b);
}

void Rules::set_metric(const std::string& column) {
  std::vector<std::string> names;
  for (const Metric& known : kMetrics) {
    if (known.kind != Metric::Kind::detail && names.emplace_back(known.column) == lowercase(column))
      metric = &known;
  }
  if (metric == nullptr) throw InputError(unknown_name("metric", column, names));
}

void Rules::set_threshold(const std::string& text) {
  const size_t equals = text.rfind('=');
  std::string_view digits = trim(std::string_view(text).substr(equals + 1));
  if (digits.ends_with('%')) digits.remove_suffix(1);
  const std::optional<double> percent = plain_number(digits);
  if (percent < 0) {
    throw InputError(fmt::format(
        "'{}' is not a threshold: write a percentage, as in 5, 2.5, banks=10 or copy/memcpy=10", text));
  }
  (equals == std::string::npos ? threshold_percent
                               : suite_thresholds[lowercase(trim(text.substr(0, equals)))]) = *percent;
}

double Rules::threshold_for(const Row& row) const {
  if (suite_thresholds.empty()) return threshold_percent;
  for (const std::string& name : {row.suite + "/" + row.variant, row.suite}) {
    if (const auto own = suite_thresholds.find(lowercase(name)); own != suite_thresholds.end())
      return own->second;
  }
  return threshold_percent;
}

void Rules::check_suites(std::initializer_list<std::span<const Card>> files) const {
  if (suite_thresholds.empty()) return;
  std::map<std::string, std::set<std::string>> variants;  // by suite
  for (const Card& card : files | std::views::join) {
    for (const Record& row : card.rows) variants[lowercase(row.suite)].insert(lowercase(row.variant));
  }
  for (const auto& [name, percent] : suite_thresholds) {
    if (!variants.contains(name))
      located("--threshold", [&, &wanted = name] { check_variant(wanted, variants); });
  }
}

Metrics Rules::metrics_among(MetricSet shared) const {
  int lowest_rank = Metric::kNever - 1;
  for (size_t i = 0; i < kMetrics.size(); ++i) {
    if (shared[i]) lowest_rank = std::min(lowest_rank, kMetrics[i].gate_rank);
  }
  Metrics chosen;
  for (size_t i = 0; i < kMetrics.size(); ++i) {
    const bool wanted = metric != nullptr ? metric == &kMetrics[i] : kMetrics[i].gate_rank == lowest_rank;
    if (shared[i] && wanted) chosen.push_back(&kMetrics[i]);
  }
  std::ranges::stable_partition(chosen, [](const Metric* each) { return each == kTime; });
  return chosen;
}

std::string Rules::wanted_figure() const {
  return metric != nullptr ? fmt::format("a figure for {}", metric->column)
                           : "a figure to compare, such as time_us, gb_per_s or a count";
}

void Rules::check_alike(const Card& a, const Card& b, const Metrics& metrics) const {
  const auto require = [&](std::string Card::* field, const char* what, const char* remedy) {
    if (may_be_same(a.*field, b.*field)) return;
    throw InputError(fmt::format("the {} differ: '{}' in {}, '{}' in {}; {}", what, a.*field, a.file,
                                 b.*field, b.file, remedy));
  };
  require(&Card::seed, "seeds",
          "run both with the same --seed, since times, counts and outputs follow the data");
  if (metric != nullptr && metric->kind == Metric::Kind::count) return;
  require(&Card::method, "methods", "take both the same way, or name a count with --metric");
  if (metrics.empty() || metrics[0]->kind == Metric::Kind::count) return;
  require(&Card::cache, "cache modes", "run both with the same --cache");
  if (metrics[0]->kind == Metric::Kind::speedup) return;
  require(&Card::device, "card models", "--metric speedup compares across cards");
}

}  // namespace gpumem::compare

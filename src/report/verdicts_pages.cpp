#include <fmt/format.h>

#include <cmath>
#include <map>

#include "report/verdicts.hpp"
#include "util/text.hpp"

namespace gpumem::report {
namespace {

using compare::Judgement;
using compare::Verdict;

// A pull request's comment holds 65,536 characters.
constexpr size_t kRowsOfComparison = 100;
constexpr size_t kRowsOfCard = 10;
constexpr size_t kRowsOfShortComparison = 40;  // which lists its unchanged rows too

bool are_counts(const compare::Metrics& metrics) {
  return !metrics.empty() && metrics[0]->kind == Metric::Kind::count;
}

// "by time_us; a change of more than 5% counts (banks: 2%)"
std::string basis(const compare::Metrics& metrics, const compare::Rules& rules) {
  if (metrics.empty()) return "by status alone";
  if (are_counts(metrics) && metrics.size() > 1) return "by sectors and wavefronts, exactly";
  std::vector<std::string> names, exceptions;
  for (const Metric* metric : metrics) names.emplace_back(metric->column);
  if (are_counts(metrics)) return "by " + names[0] + ", exactly";
  for (const auto& [suite, percent] : rules.suite_thresholds)
    exceptions.push_back(fmt::format("{}: {}%", suite, percent));
  return fmt::format("by {}, with a threshold of {}%{}", join(names, " and "), rules.threshold_percent,
                     exceptions.empty() ? "" : " (" + join(exceptions, ", ") + ")");
}

std::string figure(const Judgement& row, const Estimate& estimate) {
  if (row.metric->kind == Metric::Kind::count)
    return fmt::format("{}{:.15g}", row.estimated ? "~" : "", estimate.value);
  const std::string value =
      fmt::format(fmt::runtime(estimate.value < 1e5 ? "{:.5g}" : "{:.0f}"), estimate.value);
  return estimate.low == estimate.high ? value : value + " " + plus_minus(estimate);
}

// A count that grew by one in a million did not change by 0.0%.
std::string change(const Judgement& row) {
  const double percent = row.change_percent();
  const bool tiny = row.verdict != Verdict::same && std::abs(percent) < 0.1;
  return std::isinf(percent) || tiny ? fmt::format("{:+.15g}", row.after.value - row.before.value)
                                     : fmt::format("{:+.1f}%", percent);
}

Ink ink_of(const Judgement& row) {
  if (row.fails) return Ink::red;
  return row.verdict == Verdict::faster ? Ink::green : row.verdict == Verdict::same ? Ink::dim : Ink::yellow;
}

class VerdictTable {
 public:
  VerdictTable(const std::string& before, const std::string& after, const compare::Metrics& metrics)
      : names_metric_(metrics.size() != 1) {
    table_.columns = {{"verdict"}, {"row"}, {before, true}, {after, true}, {"change", true}};
    if (names_metric_) table_.columns.push_back({"metric"});
  }

  void add(const Judgement& row, const std::string& name) {
    Table::Line& line = table_.lines.emplace_back();
    line.cells = {{name_of(row.verdict), ink_of(row)}, {name}};
    if (row.metric == nullptr) {
      line.remark = {row.note, Ink::dim};
      return;
    }
    line.cells.insert(line.cells.end(),
                      {{figure(row, row.before)}, {figure(row, row.after)}, {change(row), ink_of(row)}});
    if (names_metric_) line.cells.push_back({std::string(row.metric->column), Ink::dim});
    if (!row.note.empty()) table_.lines.push_back({.remark = {row.note, Ink::dim}});
  }

  std::string on(const Page& page, size_t left_out) const {
    if (table_.lines.empty()) return "";
    return stack({page.table(table_),
                  page.paragraph(left_out == 0 ? "" : fmt::format("And {} more; --all lists them.", left_out),
                                 Ink::dim)});
  }

 private:
  Table table_;
  bool names_metric_;
};

size_t rows_worth_listing(const compare::Comparison& comparison) {
  const auto& rows = comparison.rows;
  if (rows.size() <= kRowsOfShortComparison) return rows.size();
  return std::min<size_t>(kRowsOfComparison,
                          rows.size() - std::ranges::count(rows, Verdict::same, &Judgement::verdict));
}

std::vector<std::string> remarks_on(const compare::Comparison& comparison) {
  const auto count = [&](auto is_meant) -> size_t {
    return std::ranges::count_if(comparison.rows, is_meant);
  };
  const auto failing = [&](Verdict verdict) {
    return count([&](const Judgement& row) { return row.fails && row.verdict == verdict; }) > 0;
  };
  std::vector<std::string> remarks;
  if (const size_t estimated = count(&Judgement::estimated)) {
    remarks.push_back(
        fmt::format("~ Not exact: the counts of {} are estimated from a sample of the blocks. "
                    "Trace with --blocks all for an exact gate.",
                    counted(estimated, "row")));
  }
  if (failing(Verdict::inconclusive))
    remarks.emplace_back(
        "An inconclusive slowdown may be noise: measure again, or give --allow-inconclusive.");
  if (failing(Verdict::changed))
    remarks.emplace_back(
        R"(If outputs were changed on purpose, give --allow-changed; if only rounding did it, a "tolerance".)");
  if (failing(Verdict::missing))
    remarks.emplace_back("If rows were dropped on purpose, give --allow-missing.");
  return remarks;
}

std::string outcome(const Page& page, bool passed, const std::string& why) {
  return page.paragraph((passed ? "Passed: " : "Failed: ") + why, passed ? Ink::green : Ink::red);
}

std::string describe(const compare::Outlier& outlier, const compare::CardModel& model, const Page& page,
                     size_t rows_shown) {
  std::vector<std::string> faults;
  if (!outlier.rows.empty()) faults.push_back("it falls short in " + counted(outlier.rows.size(), "row"));
  if (!outlier.card->complete) faults.emplace_back("its run is incomplete");
  std::vector<std::string> parts{
      page.heading(outlier.card->name() +
                       (outlier.card->pci_address.empty() ? "" : " at PCI " + outlier.card->pci_address),
                   fmt::format("{} ({})", join(faults, ", and "), outlier.card->file))};
  for (const bool of_reference : {false, true}) {
    VerdictTable table(of_reference ? "reference" : "fleet", "this card", model.metrics);
    size_t rows = 0;
    for (const auto& [row, standard] : outlier.rows) {
      if (standard == of_reference && rows++ < rows_shown) table.add(row, row.row->name());
    }
    parts.push_back(table.on(page, rows - std::min(rows, rows_shown)));
  }
  return stack(parts);
}

std::vector<std::string> remarks_on(const compare::CardModel& model, const compare::Fleet& fleet) {
  std::vector<std::string> remarks;
  if (fleet.has_reference() && !model.has_reference) remarks.emplace_back("No --reference is of this model.");
  if (model.cards < 3 && !model.has_reference)
    remarks.emplace_back("The median of fewer than three cards says little; --reference gives a standard.");
  if (model.estimated)
    remarks.emplace_back("Not exact: some counts are estimated from a sample of the blocks.");
  return remarks;
}

}  // namespace

std::string to_page(const compare::Comparison& comparison, const Page& page, bool every_row) {
  const size_t shown = every_row ? comparison.rows.size() : rows_worth_listing(comparison);
  VerdictTable table("old", "new", comparison.metrics);
  for (const Judgement& row : std::span(comparison.rows).first(shown))
    table.add(row, row.row->name() + (comparison.several_cards ? " on " + row.card->name() : ""));

  std::vector<std::string> counts;
  for (const auto& [verdict, count] : comparison.tally())
    counts.push_back(fmt::format("{} {}", count, name_of(verdict)));
  std::string why =
      fmt::format("{}. Compared {}.", join(counts, ", "), basis(comparison.metrics, comparison.rules));
  for (const std::string& file : comparison.incomplete_files)
    why = fmt::format("the run in {} is incomplete; {}", file, why);
  return stack({table.on(page, comparison.rows.size() - shown), page.small_print(remarks_on(comparison)),
                outcome(page, comparison.passed(), why)});
}

std::string to_page(const compare::Fleet& fleet, const Page& page, bool every_row) {
  std::vector<std::string> parts;
  for (const compare::CardModel& model : fleet.models()) {
    parts.push_back(
        page.title(fmt::format("{}{}{}, {}", model.device, model.device.empty() ? "" : ": ",
                               counted(model.cards, "card"), basis(model.metrics, fleet.rules()))));
    parts.push_back(page.small_print(remarks_on(model, fleet)));
    for (const compare::Outlier& outlier : model.outliers)
      parts.push_back(describe(outlier, model, page, every_row ? SIZE_MAX : kRowsOfCard));
  }
  std::string why =
      fmt::format("{} among {}.", counted(fleet.outliers(), "outlier"), counted(fleet.cards(), "card"));
  if (fleet.expected() && fleet.expected() != fleet.cards())
    why += fmt::format(" Expected {}{}.", *fleet.expected(),
                       fleet.expected() < fleet.cards()
                           ? ""
                           : fmt::format(", so {} wrote nothing", *fleet.expected() - fleet.cards()));
  parts.push_back(outcome(page, fleet.passed(), why));
  return stack(parts);
}

}  // namespace gpumem::report

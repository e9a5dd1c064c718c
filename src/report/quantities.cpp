#include "report/quantities.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>

namespace gpumem::report {
namespace {

// The most telling first. A metric's prediction is the one whose name is "predicted_" and its own.
std::vector<Quantity> timed_quantities() {
  std::vector<Quantity> quantities;
  for (const Metric& metric : kMetrics) {
    if (metric.plot_rank == Metric::kNever) continue;
    Quantity& quantity = quantities.emplace_back(Quantity{metric.plot_title, metric.unit.symbol, metric});
    for (const Metric& other : kMetrics) {
      if (other.column == fmt::format("predicted_{}", metric.column)) quantity.predicted.emplace_back(other);
    }
  }
  std::ranges::sort(quantities, {}, [](const Quantity& quantity) { return (*quantity.measured)->plot_rank; });
  return quantities;
}

Quantity sum_of_counts(std::string_view title, std::string_view unit) {
  Quantity quantity{title, unit};
  for (const Metric& metric : metrics_in(Metric::Group::traffic)) {
    if (metric.kind == Metric::Kind::count && metric.unit.symbol == unit)
      quantity.predicted.emplace_back(metric);
  }
  return quantity;
}

}  // namespace

std::optional<double> Quantity::measured_in(const Row& row) const {
  const std::optional<Estimate> figure = measured ? row.estimate(*measured) : std::nullopt;
  return figure ? std::optional(figure->value) : std::nullopt;
}

std::optional<double> Quantity::predicted_in(const Row& row) const {
  double sum = 0;
  for (const MetricId metric : predicted) sum += row.figures[metric].value_or(0);
  return sum > 0 ? std::optional(sum) : std::nullopt;
}

std::vector<const Quantity*> quantities_of(const Row& row) {
  static const std::vector<Quantity> of_timed_rows = timed_quantities();
  static const std::array of_requests{
      Quantity{"Cost of a request", "cycles", {}, {MetricId("predicted_cycles")}},
      Quantity{"Cost of a request", "sectors", {}, {MetricId("predicted_sectors")}}};
  static const std::array of_traces{sum_of_counts("Global and local traffic", "sectors"),
                                    sum_of_counts("Shared traffic", "wavefronts")};
  if (!row.has_figures()) return {};
  for (const Quantity& quantity : of_timed_rows) {
    if (quantity.measured_in(row)) return {&quantity};
  }
  for (const Quantity& quantity : of_requests) {
    if (quantity.predicted_in(row)) return {&quantity};
  }
  std::vector<const Quantity*> counts;
  for (const Quantity& quantity : of_traces) {
    if (quantity.predicted_in(row)) counts.push_back(&quantity);
  }
  return counts;
}

std::string brief(double value) {
  const double size = std::abs(value);
  if (size < 999.5) return fmt::format("{:.3g}", value);
  if (size < 99'999.5) return fmt::format("{:.0f}", value);
  if (size < 999.5e3) return fmt::format("{:.3g}k", value / 1e3);
  return size < 999.5e6 ? fmt::format("{:.3g}M", value / 1e6) : fmt::format("{:.3g}G", value / 1e9);
}

}  // namespace gpumem::report

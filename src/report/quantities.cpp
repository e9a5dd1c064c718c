#include "report/quantities.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>

namespace gpumem::report {
namespace {

template <std::optional<double> Row::* field>
std::optional<double> figure(const Row& row) {
  return row.*field;
}

std::optional<double> time_us(const Row& row) {
  return row.time_us ? std::optional(row.time_us->value) : std::nullopt;
}

template <std::optional<uint64_t> Traffic::*... fields>
std::optional<double> sum_of(const Row& row) {
  const uint64_t sum = ((row.traffic.*fields).value_or(0) + ...);
  return sum > 0 ? std::optional(static_cast<double>(sum)) : std::nullopt;
}

// The most telling first.
constexpr std::array kOfTimedRows{
    Quantity{"Latency", "ns", figure<&Row::latency_ns>},
    Quantity{"Cost of a request", "cycles", figure<&Row::cycles>, figure<&Row::predicted_cycles>},
    Quantity{"Overlap", "%", figure<&Row::overlap_percent>},
    Quantity{"Throughput", "TFLOP/s", figure<&Row::tflop_per_s>},
    Quantity{"Bandwidth", "GB/s", figure<&Row::gb_per_s>},
    Quantity{"Time", "µs", time_us}};

constexpr std::array kOfRequests{
    Quantity{"Cost of a request", "cycles", nullptr, figure<&Row::predicted_cycles>},
    Quantity{"Cost of a request", "sectors", nullptr, figure<&Row::predicted_sectors>}};

constexpr std::array kOfTraces{
    Quantity{"Global and local traffic", "sectors", nullptr,
             sum_of<&Traffic::global_load_sectors, &Traffic::global_store_sectors, &Traffic::local_sectors>},
    Quantity{"Shared traffic", "wavefronts", nullptr,
             sum_of<&Traffic::shared_load_wavefronts, &Traffic::shared_store_wavefronts>}};

}  // namespace

std::vector<const Quantity*> quantities_of(const Row& row) {
  if (!row.has_figures()) return {};
  for (const Quantity& quantity : kOfTimedRows) {
    if (quantity.measured_in(row)) return {&quantity};
  }
  for (const Quantity& quantity : kOfRequests) {
    if (quantity.predicted_in(row)) return {&quantity};
  }
  std::vector<const Quantity*> counts;
  for (const Quantity& quantity : kOfTraces) {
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

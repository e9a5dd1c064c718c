#include "engine/figures.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace gpumem {

namespace {

bool crosses_the_bus(const Experiment& experiment, const Variant& variant) {
  for (size_t i = 0; i < experiment.buffers.size(); ++i) {
    if (experiment.buffers[i].place == Place::pinned && use_of(variant.work.timed, {i})) return true;
  }
  return false;
}

}  // namespace

void derive_figures(Row& row, const Experiment& experiment, const Variant& variant, const Row& baseline,
                    const Device& device) {
  if (!row.time_us) return;
  if (row.figures["bytes"]) row.figures["gb_per_s"] = *row.figures["bytes"] / row.time_us->value / 1000;
  if (const std::optional<double> pins = device.pin_gb_per_s(); pins && row.figures["gb_per_s"]) {
    if (!variant.stays_cached && !crosses_the_bus(experiment, variant))
      row.figures["percent_of_pin"] = 100 * *row.figures["gb_per_s"] / *pins;
    if (row.figures["gb_per_s"] > pins) row.flags.push_back(Flag::above_pins);
  }
  if (variant.flops > 0)
    row.figures["tflop_per_s"] = static_cast<double>(variant.flops) / row.time_us->value / 1e6;
  if (variant.probe || row.status != Status::ok || baseline.status != Status::ok || !baseline.time_us) return;
  // Another process's time slice inflates long samples more than short ones, so their ratio means nothing.
  if (row.has(Flag::disturbed)) return;
  row.speedup = row.baseline ? Estimate{1, 1, 1} : ratio_of(*baseline.time_us, *row.time_us);
}

void apply_gate(Row& row, uint64_t max_excess) {
  const LineTraffic* worst = nullptr;
  for (const LineTraffic& line : row.lines) {
    if (line.space == "shared" && line.worst_excess > (worst != nullptr ? worst->worst_excess : max_excess))
      worst = &line;
  }
  row.gate_passed = row.has_figures() && worst == nullptr;
  if (!row.has_figures()) {
    row.add_note("max_excess could not be checked");
  } else if (worst != nullptr) {
    const std::string cause =
        fmt::format("a shared {} at {}:{} has an excess of {} wavefronts, and max_excess is {}", worst->op,
                    worst->file, worst->line, worst->worst_excess, max_excess);
    row.add_note(std::exchange(row.note, cause));  // the cause comes first
  }
}

}  // namespace gpumem

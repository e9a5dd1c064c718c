#include "engine/runner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/error.hpp"
#include "core/units.hpp"
#include "engine/verifier.hpp"

namespace gpumem {
namespace {

void rule_out(Row& row, Status status, const std::string& why) {
  row.status = status;
  row.note = why;
}

// The first variant runs unasked where it is the reference of one that was asked for.
bool must_run(const Experiment& experiment, const Variant& variant) {
  const auto leans_on_first = [](const Variant& other) {
    return other.selected && !other.reference && !other.probe;
  };
  return variant.selected || (&variant == &experiment.variants.front() &&
                              std::ranges::any_of(experiment.variants, leans_on_first));
}

void derive_figures(Row& row, const Variant& variant, const Row& baseline, const Device& device) {
  if (!row.time_us) return;
  if (row.bytes) row.gb_per_s = static_cast<double>(*row.bytes) / row.time_us->value / 1000;
  if (row.gb_per_s && !variant.stays_cached && device.pin_gb_per_s() > 0)
    row.percent_of_pin = 100 * *row.gb_per_s / device.pin_gb_per_s();
  if (variant.flops > 0) row.tflop_per_s = static_cast<double>(variant.flops) / row.time_us->value / 1e6;
  if (variant.probe || row.status != Status::ok || baseline.status != Status::ok || !baseline.time_us) return;
  if (row.has(Flag::disturbed))
    return;  // a long sample can hold a turn of the other process, and a short one none
  row.speedup = row.baseline ? Estimate{1, 1, 1} : ratio_of(*baseline.time_us, *row.time_us);
}

// (load + compute - both) / min(load, compute). It is negative where doing both takes longer than the two in
// turn.
void derive_overlaps(const Experiment& experiment, std::vector<Row>& rows) {
  std::vector<double> halves;
  for (const Row& row : rows) {
    if (row.time_us && std::ranges::count(experiment.halves, row.variant) > 0)
      halves.push_back(row.time_us->value);
  }
  for (size_t i = 0; i < rows.size() && halves.size() == 2; ++i) {
    if (!rows[i].time_us || rows[i].has(Flag::disturbed) || experiment.variants[i].probe) continue;
    rows[i].overlap_percent =
        100 * (halves[0] + halves[1] - rows[i].time_us->value) / std::ranges::min(halves);
  }
}

// A gate that could not be evaluated fails.
void apply_gate(Row& row, uint64_t max_excess) {
  const LineTraffic* worst = nullptr;
  for (const LineTraffic& line : row.traffic.lines) {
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

}  // namespace

std::vector<Row> Runner::run(const Experiment& experiment, const Casualties& casualties) {
  std::vector<Row> rows(experiment.variants.size());
  std::vector<Entrant> entrants = load(experiment, casualties, rows);
  try {
    if (!entrants.empty()) verify(experiment, entrants);
    if (!entrants.empty() && executor_.stopwatch() != nullptr) timer_.time(experiment, entrants);
    if (!entrants.empty() && settings_.counters) count(experiment, entrants);
  } catch (const Unsupported& too_big) {
    for (const Entrant& entrant : entrants) rule_out(*entrant.row, Status::skipped, too_big.what());
  }

  derive_overlaps(experiment, rows);
  std::vector<Row> selected;
  for (size_t i = 0; i < rows.size(); ++i) {
    const Variant& variant = experiment.variants[i];
    derive_figures(rows[i], variant, rows[0], executor_.device());
    if (settings_.traced && variant.max_excess) apply_gate(rows[i], *variant.max_excess);
    if (variant.selected) selected.push_back(rows[i]);
  }
  return selected;
}

// Starts every row, and gives the variants that can run.
std::vector<Entrant> Runner::load(const Experiment& experiment, const Casualties& casualties,
                                  std::vector<Row>& rows) {
  std::vector<Entrant> entrants;
  for (size_t i = 0; i < rows.size(); ++i) {
    const Variant& variant = experiment.variants[i];
    Row& row = rows[i] = {.suite = experiment.suite,
                          .variant = variant.name,
                          .params = experiment.params,
                          .note = variant.note,
                          .device = executor_.device().name,
                          .gpu = executor_.device().uuid,
                          .baseline = i == 0,
                          .bytes = variant.bytes > 0 ? std::optional(variant.bytes) : std::nullopt,
                          .predicted_cycles = variant.predicted_cycles,
                          .predicted_sectors = variant.predicted_sectors};
    if (variant.spills) row.flags.push_back(Flag::spills);
    if (!must_run(experiment, variant)) continue;
    if (const auto casualty = casualties.find(variant.name); casualty != casualties.end()) {
      rule_out(row, Status::failed, casualty->second);
      continue;
    }
    try {
      if (!variant.unavailable.empty()) throw Unsupported(variant.unavailable);
      row.resources = executor_.load(variant.work);
      entrants.push_back({&variant, &row});
    } catch (const Unsupported& reason) {
      rule_out(row, Status::skipped, reason.what());
    }
  }
  return entrants;
}

// Leaves in `entrants` those that are to be measured.
void Runner::verify(const Experiment& experiment, std::vector<Entrant>& entrants) {
  Verifier verifier(experiment, executor_, settings_.seed);
  for (const auto [variant, row] : entrants) {
    watch_(variant);
    try {
      const Verdict verdict = verifier.check(*variant);
      if (verdict.status != Status::ok) rule_out(*row, verdict.status, verdict.note);
      if (row->has_figures()) row->traffic = verdict.execution.traffic;
      row->estimated = verdict.execution.sampled;
    } catch (const Unsupported& reason) {
      rule_out(*row, Status::skipped, reason.what());
    }
    watch_(nullptr);
  }
  std::erase_if(entrants, [](const Entrant& entrant) {
    return !entrant.variant->selected || !entrant.row->has_figures();
  });
}

void Runner::count(const Experiment& experiment, const std::vector<Entrant>& entrants) {
  // Reading this much more empties L2 of the buffers, and leaves nothing to be written back during the
  // launch.
  Experiment with_sweep{.buffers = experiment.buffers};
  const BufferId sweep = with_sweep.add({"sweep", DType::u8, 2 * executor_.device().l2_bytes});
  try {
    const Workspace workspace(with_sweep, {std::vector<uint64_t>(with_sweep.buffers.size(), 1)},
                              executor_.memory(), settings_.seed);
    workspace.initialise(sweep.index);
    for (const Entrant& entrant : entrants) {
      entrant.row->traffic = executor_.count(entrant.variant->work, workspace.bindings(), [&] {
        watch_(entrant.variant);
        for (size_t i = 0; i < experiment.buffers.size(); ++i) workspace.initialise(i);
        if (settings_.cache == Cache::cold && !entrant.variant->stays_cached)
          workspace.first_change(sweep.index);
      });
      watch_(nullptr);
    }
  } catch (const Unsupported& reason) {
    watch_(nullptr);
    warn_(fmt::format("no counters: {}", reason.what()));
    settings_.counters = false;
  }
}

}  // namespace gpumem

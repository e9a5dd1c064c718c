#include "engine/runner.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "engine/figures.hpp"
#include "engine/verifier.hpp"
#include "util/error.hpp"
#include "util/lists.hpp"
#include "util/text.hpp"

namespace gpumem {
namespace {

void rule_out(Row& row, Status status, const std::string& why) {
  row.status = status;
  row.note = why;
}

std::string in_one_line(const std::string& message) {
  std::vector<std::string> words = split(printable(message), ' ');
  std::erase(words, "");
  return fmt::format("{:.400}", join(words, " "));
}

// For a row that turns out wrong after it was timed.
void convict(Row& row, const std::string& why) {
  if (!row.has_figures()) return row.add_note(why);
  rule_out(row, Status::wrong, why);
  row.time_us.reset(), row.figures["copies"].reset(), row.figures["launches"].reset(),
      row.figures["sm_clock_mhz"].reset();
  row.samples_us.clear();
  row.outputs.clear();
  std::erase_if(row.flags, [](Flag flag) { return flag != Flag::spills; });
}

void note_allowed_race(Row& row, const Execution& execution) {
  if (!execution.allowed_race.empty()) row.add_note("allow_races lets this pass: " + execution.allowed_race);
}

std::string with_remedy(const Experiment& experiment, const std::string& defect) {
  return experiment.is_own && defect.ends_with("a race")
             ? defect + R"( (if it is meant, give the variant "allow_races": true))"
             : defect;
}

// For a reference that turns out wrong after the others were compared with it.
void void_comparisons(const Experiment& experiment, const std::vector<Entrant>& entrants) {
  for (const Entrant& entrant : entrants) {
    const bool was_compared = entrant.row->status == Status::ok || entrant.differs_from_reference;
    if (was_compared && !entrant.variant->reference && needs_reference(experiment, *entrant.variant))
      rule_out(*entrant.row, Status::unchecked, reference_did_not_pass(experiment));
  }
}

// A row of several launches has the most that any timed one takes of each resource, and no occupancy of its
// own.
void add_steps(Row& row, std::vector<StepRow> steps) {
  int launches = 0;
  for (const StepRow& step : steps) {
    if (!step.timed) continue;
    for (const Metric& metric : metrics_in(Metric::Group::resources))
      row.figures[metric] = std::max(row.figures[metric], step.figures[metric]);
    if (step.figures["occupancy"] && ++launches > 1) row.figures["occupancy"].reset();
  }
  if (steps.size() > 1) row.steps = std::move(steps);
}

void add_traffic(Row& row, Traffic traffic) {
  row.figures.add(traffic.counts);
  row.lines = std::move(traffic.lines);
  for (size_t i = 0; i < std::min(row.steps.size(), traffic.of_steps.size()); ++i)
    row.steps[i].figures.add(traffic.of_steps[i]);
}

std::vector<Entrant> selected_among(const std::vector<Entrant>& entrants,
                                    std::initializer_list<Status> statuses) {
  return those_of(entrants, [&](const Entrant& entrant) {
    return entrant.variant->selected && std::ranges::contains(statuses, entrant.row->status);
  });
}

// The first variant runs unasked where it is the reference of one that was asked for.
bool must_run(const Experiment& experiment, const Variant& variant) {
  const auto leans_on_first = [](const Variant& other) {
    return other.selected && !other.reference && !other.probe;
  };
  return variant.selected || (&variant == &experiment.variants.front() &&
                              std::ranges::any_of(experiment.variants, leans_on_first));
}

}  // namespace

std::vector<Row> Runner::run(const Experiment& experiment, const Casualties& casualties) {
  std::vector<Row> rows(experiment.variants.size());
  std::vector<Entrant> entrants = load(experiment, casualties, rows);
  std::future<std::vector<Execution>> spot_check = start_spot_check(experiment, rows);
  if (!entrants.empty()) measure(experiment, entrants);
  std::vector<Execution> traced(rows.size());
  if (spot_check.valid()) traced = watched(watch_, {Activity::Kind::host}, [&] { return spot_check.get(); });
  for (size_t i = 0; i < rows.size(); ++i) note_allowed_race(rows[i], traced[i]);

  // The reference's defects come first, since they void the comparisons with it.
  for (size_t i = 0; i < rows.size(); ++i) {
    if (!traced[i].defect.empty())
      convict(rows[i], "a trace finds " + with_remedy(experiment, traced[i].defect));
    if (i == 0 && rows[0].status == Status::wrong) void_comparisons(experiment, entrants);
  }

  std::vector<Row> selected;
  for (size_t i = 0; i < rows.size(); ++i) {
    const Variant& variant = experiment.variants[i];
    derive_figures(rows[i], experiment, variant, rows[0], executor_.device());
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
                          .pci_address = executor_.device().pci_address,
                          .baseline = i == 0,
                          .figures = {{"predicted_cycles", variant.predicted_cycles},
                                      {"predicted_sectors", variant.predicted_sectors}}};
    if (variant.bytes > 0) row.figures["bytes"] = variant.bytes;
    if (variant.spills) row.flags.push_back(Flag::spills);
    if (!must_run(experiment, variant)) continue;
    if (const auto casualty = casualties.find(variant.name); casualty != casualties.end()) {
      rule_out(row, Status::failed, casualty->second);
      continue;
    }
    if (!variant.compile_error.empty()) {
      rule_out(row, Status::failed, in_one_line(variant.compile_error));
      continue;
    }
    try {
      if (!variant.unavailable.empty()) throw Unsupported(variant.unavailable);
      std::vector<StepRow> steps;
      for (const Step* step : variant.work.steps()) {
        const Figures resources =
            watched(watch_, {Activity::Kind::start, &variant}, [&] { return executor_.load(*step); });
        steps.push_back({name_of(*step, experiment.buffers), variant.work.is_timed(step), resources});
      }
      add_steps(row, std::move(steps));
      entrants.push_back({&variant, &row});
    } catch (const Unsupported& reason) {
      watch_({});
      rule_out(row, Status::skipped, reason.what());
    }
  }
  return entrants;
}

std::future<std::vector<Execution>> Runner::start_spot_check(const Experiment& experiment,
                                                             const std::vector<Row>& rows) {
  if (!spot_check_ || !settings_.spot_check.value_or(experiment.is_own)) return {};
  std::vector<size_t> wanted;
  for (size_t i = 0; i < rows.size(); ++i) {
    const Variant& variant = experiment.variants[i];
    if (must_run(experiment, variant) && !variant.probe && variant.compile_error.empty() &&
        rows[i].status != Status::skipped)
      wanted.push_back(i);
  }
  return spot_check_->start(experiment, std::move(wanted));
}

void Runner::measure(const Experiment& experiment, std::vector<Entrant>& entrants) try {
  verify(experiment, entrants);
  const std::vector<Entrant> timed = selected_among(entrants, {Status::ok, Status::unchecked});
  if (!timed.empty() && executor_.stopwatch() != nullptr) {
    const std::vector<std::string> troubles = timer_.time(experiment, timed);
    for (size_t i = 0; i < timed.size(); ++i) {
      if (!troubles[i].empty())
        convict(*timed[i].row, "it passed at first, but after a timed launch " + troubles[i]);
    }
  }
  const std::vector<Entrant> finished =
      selected_among(entrants, {Status::ok, Status::unchecked, Status::wrong});
  if (!finished.empty() && settings_.counters) count(experiment, finished);
} catch (const Unsupported& too_big) {
  watch_({});
  for (const Entrant& entrant : entrants) {
    if (entrant.row->has_figures()) rule_out(*entrant.row, Status::skipped, too_big.what());
  }
}

void Runner::verify(const Experiment& experiment, std::vector<Entrant>& entrants) {
  Verifier verifier(experiment, executor_, settings_.seed, watch_);
  for (Entrant& entrant : entrants) {
    Row& row = *entrant.row;
    try {
      Verdict verdict = verifier.check(*entrant.variant);
      if (verdict.status != Status::ok) rule_out(row, verdict.status, with_remedy(experiment, verdict.note));
      if (verdict.is_sampled) row.flags.push_back(Flag::sampled);
      entrant.differs_from_reference = verdict.differs_from_reference;
      if (row.has_figures()) row.outputs = std::move(verdict.outputs);
      note_allowed_race(row, verdict.execution);
      add_traffic(row, std::move(verdict.execution.traffic));
      row.estimated = verdict.execution.sample.has_value();
      entrant.changes_variables = verdict.execution.changed_variables;
    } catch (const Unsupported& reason) {
      watch_({});
      rule_out(row, Status::skipped, reason.what());
    }
  }
}

void Runner::count(const Experiment& experiment, const std::vector<Entrant>& entrants) {
  try {
    const Workspace workspace(experiment,
                              {.copies = std::vector<uint64_t>(experiment.buffers.size(), 1),
                               .flush_bytes = Workspace::bytes_to_flush(executor_.device().l2_bytes)},
                              executor_.memory(), settings_.seed);
    for (const Entrant& entrant : entrants) {
      const auto reset = [&] {
        watch_({});
        for (size_t i = 0; i < experiment.buffers.size(); ++i) workspace.initialise(i);
        watch_({Activity::Kind::start, entrant.variant});  // the profiler slows a launch down
      };
      const auto flush = [&] {
        if (settings_.cache == Cache::cold && !entrant.variant->stays_cached) workspace.flush_l2();
      };
      entrant.row->figures.add(executor_.count(entrant.variant->work, workspace.bindings(), reset, flush));
      watch_({});
    }
  } catch (const Unsupported& reason) {
    watch_({});
    warn_(fmt::format("no counters: {}", reason.what()));
    settings_.counters = false;
  }
}

}  // namespace gpumem

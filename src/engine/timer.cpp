#include "engine/timer.hpp"

#include <algorithm>
#include <cstring>

#include "engine/expectation.hpp"
#include "util/units.hpp"

namespace gpumem {
namespace {

constexpr double kWarmUpUs = 30'000;  // an idle card needs this long to raise its clocks
constexpr uint64_t kLargestRotation = 2 * kGiB;
constexpr int kSelfTimedLaunches = 3;  // the median then survives one that was interrupted
constexpr double kNoisy = 0.02;
constexpr double kLaunchBound = 0.25;  // the share of the time that an empty launch would take too

// How far the events' own cost, which the stopwatch takes off, varies between graphs and processes. It is no
// part of the samples' spread, and matters where a sample is far shorter than usual.
constexpr double kEventsErrorUs = 0.3;
constexpr double kShortSampleUs = 250;

constexpr uint64_t kCheckedCopies = 4;

// What a constant table can hold. A larger variable must come from DRAM to be cold, and has no copies to
// rotate.
constexpr uint64_t kLargestCachedVariable = 64 * kKiB;

// Whether the timed steps may leave the buffer in a state from which they would do other work next time.
bool spends(const Experiment& experiment, const Variant& variant, size_t buffer) {
  const Role role = experiment.buffers[buffer].role;
  const std::optional<Use> use = use_of(variant.work.timed, {buffer});
  if (!use || role.is_read_only()) return false;
  return role.is_always_restored() || (use->writes && experiment.may_read(variant.work.timed, buffer));
}

// Whether a sample needs the buffer as it started. Another variant, or an untimed step, may have written it.
bool restores(const Experiment& experiment, const Variant& variant, size_t buffer) {
  return spends(experiment, variant, buffer) ||
         (!experiment.buffers[buffer].role.is_read_only() && experiment.may_read(variant.work, buffer));
}

uint64_t copies_of(const Experiment& experiment, const Variant& variant, size_t buffer,
                   const Schedule& schedule) {
  const bool rotates = schedule.rotates_only_spent ? restores(experiment, variant, buffer)
                                                   : use_of(variant.work, {buffer}).has_value();
  return rotates ? schedule.copies : 1;
}

Stopwatch::Rotation rotation_of(const Experiment& experiment, const Workspace& workspace,
                                const Variant& variant, const Schedule& schedule) {
  Stopwatch::Rotation rotation{
      std::vector<Bindings>(std::min(schedule.copies, schedule.untimed + schedule.timed)), schedule.untimed,
      schedule.timed};
  for (size_t buffer = 0; buffer < experiment.buffers.size(); ++buffer) {
    const uint64_t copies = copies_of(experiment, variant, buffer, schedule);
    for (size_t i = 0; i < rotation.copies.size(); ++i)
      rotation.copies[i].push_back(workspace.region(buffer, i % copies));
  }
  return rotation;
}

Workload describe(const Experiment& experiment, const Entrant& entrant) {
  const Variant& variant = *entrant.variant;
  const Work& work = variant.work;
  const bool fills_variable_anew = std::ranges::any_of(work.placements, [&](const Placement& placement) {
    return placement.is_written ||
           experiment.buffers[placement.buffer.index].bytes() > kLargestCachedVariable;
  });
  Workload workload{
      .spends_variables = entrant.changes_variables,
      .runs_alone = fills_variable_anew || (entrant.changes_variables && work.has_untimed_part())};
  bool spends_any = false;
  for (size_t i = 0; i < experiment.buffers.size(); ++i) {
    const Buffer& buffer = experiment.buffers[i];
    if (restores(experiment, variant, i)) workload.spent_bytes += buffer.bytes();
    if (!use_of(work.timed, {i})) continue;
    workload.most_touched_bytes += buffer.bytes();
    const bool is_written_whole = buffer.role.starts_poisoned && entrant.row->status == Status::ok &&
                                  !use_of(work.before, {i}) && !use_of(work.after, {i});
    if (is_written_whole) workload.least_touched_bytes += buffer.bytes();
    spends_any |= spends(experiment, variant, i);
  }
  if (!spends_any) workload.spent_bytes = 0;
  if (variant.touched_bytes > 0)
    workload.most_touched_bytes = std::min(workload.most_touched_bytes, variant.touched_bytes);
  if (variant.cycle_count || variant.stays_cached) workload.most_touched_bytes = 0;
  if (!experiment.is_own)
    workload.least_touched_bytes = workload.most_touched_bytes;  // a suite says what it touches
  return workload;
}

Estimate time_from(const std::vector<double>& samples, const Schedule& schedule) {
  Estimate time = median_of(samples);
  const auto launches = static_cast<double>(schedule.timed);
  if (time.value * launches >= kShortSampleUs) return time;
  return {time.value, std::max(time.low - kEventsErrorUs / launches, time.low / 2),
          time.high + kEventsErrorUs / launches};
}

}  // namespace

std::vector<std::string> Timer::time(const Experiment& experiment, std::span<const Entrant> entrants) {
  Stopwatch& stopwatch = *executor_.stopwatch();
  const uint64_t l2_bytes = executor_.device().l2_bytes;
  const double launch_cost_us = stopwatch.launch_cost_us();
  Workspace::Shape shape{std::vector<uint64_t>(experiment.buffers.size(), 1), 0, experiment.is_own,
                         Workspace::bytes_to_flush(l2_bytes)};
  if (Workspace::bytes_needed(experiment, shape) > executor_.memory().capacity()) shape.flush_bytes = 0;
  const uint64_t copies = most_copies(experiment, shape);

  const std::vector<Workload> workloads = calibrate(experiment, entrants);
  std::vector<Schedule> schedules(entrants.size());
  for (size_t i = 0; i < entrants.size(); ++i)
    schedules[i] = schedule_for(workloads[i], settings_.cache, l2_bytes, copies);
  if (std::ranges::none_of(schedules, &Schedule::flushes)) shape.flush_bytes = 0;

  const Workspace workspace = lay_out(experiment, entrants, schedules, shape);
  std::vector<Stopwatch::Batch> samplers(entrants.size());
  for (size_t i = 0; i < entrants.size(); ++i)
    samplers[i] = sampler(experiment, workspace, *entrants[i].variant, schedules[i]);
  const auto [samples, rounds_that_waited] = sample(samplers, schedules);
  const Clocks clocks = stopwatch.clocks();

  for (size_t i = 0; i < entrants.size(); ++i) {
    Row& row = *entrants[i].row;
    row.samples_us = samples[i];
    row.time_us = time_from(samples[i], schedules[i]);
    row.figures["copies"] = schedules[i].copies;
    row.figures["launches"] = schedules[i].timed;
    row.figures["sm_clock_mhz"] = clocks.sm_mhz;
    row.figures["empty_launch_us"] = launch_cost_us;
    if (schedules[i].flushes ? shape.flush_bytes == 0
                             : is_cache_resident(workloads[i], schedules[i], l2_bytes))
      row.flags.push_back(Flag::cache_resident);
    if (launch_cost_us >= kLaunchBound * row.time_us->value) row.flags.push_back(Flag::launch_bound);
    if (median_of(samples[i]).uncertainty() > kNoisy) row.flags.push_back(Flag::noisy);
    if (clocks.throttled) row.flags.push_back(Flag::throttled);
    // Samples that all hold another process's turn agree with each other, so they would not look noisy.
    if (4 * rounds_that_waited >= samples[i].size()) row.flags.push_back(Flag::disturbed);
    if (entrants[i].variant->cycle_count) count_cycles(workspace, entrants[i]);
  }
  return check_leftovers(experiment, workspace, entrants, schedules, samplers);
}

std::vector<Workload> Timer::calibrate(const Experiment& experiment, std::span<const Entrant> entrants) {
  const std::vector<Schedule> once(entrants.size());
  const Workspace workspace = lay_out(experiment, entrants, once, {});
  std::vector<Workload> workloads;
  for (const Entrant& entrant : entrants) {
    const Stopwatch::Batch launch = sampler(experiment, workspace, *entrant.variant, {});
    const double first = launch();  // also uploads the graph
    workloads.emplace_back(describe(experiment, entrant)).launch_us = std::min(first, launch());
  }

  // A lone launch leaves its last writes in L2, which made a copy of 16 MiB look 1.3 times as fast. So where
  // one variant must be timed that way, all are.
  if (std::ranges::any_of(workloads, &Workload::runs_alone)) {
    for (size_t i = 0; i < entrants.size(); ++i) {
      workloads[i].runs_alone = true;
      entrants[i].row->add_note(
          "timed as lone launches, whose last writes stay in L2, since a module variable has no copies");
    }
  }
  return workloads;
}

// `besides` has one copy of each buffer, and what else must fit.
uint64_t Timer::most_copies(const Experiment& experiment, const Workspace::Shape& besides) {
  const auto bytes_for = [&](uint64_t copies) {
    return Workspace::bytes_needed(experiment, {std::vector(experiment.buffers.size(), copies)});
  };
  const uint64_t capacity = executor_.memory().capacity();
  const uint64_t taken = Workspace::bytes_needed(experiment, besides) - bytes_for(1) +
                         experiment.buffers.size() * kArenaAlignment;
  const uint64_t room = std::min(capacity - std::min(capacity, taken), kLargestRotation);
  if (room < bytes_for(3)) return room < bytes_for(2) ? 1 : 2;
  return (room - bytes_for(0)) / std::max<uint64_t>(bytes_for(4) - bytes_for(3), 1);
}

// Each buffer gets as many copies as any variant rotates through.
Workspace Timer::lay_out(const Experiment& experiment, std::span<const Entrant> entrants,
                         std::span<const Schedule> schedules, Workspace::Shape shape) {
  std::vector<uint64_t>& copies = shape.copies;
  copies.assign(experiment.buffers.size(), 1);
  for (size_t buffer = 0; buffer < copies.size(); ++buffer) {
    for (size_t i = 0; i < entrants.size(); ++i)
      copies[buffer] =
          std::max(copies[buffer], copies_of(experiment, *entrants[i].variant, buffer, schedules[i]));
  }
  Workspace workspace(experiment, shape, executor_.memory(), settings_.seed);
  for (size_t buffer = 0; buffer < copies.size(); ++buffer)
    workspace.initialise_copies(buffer, copies[buffer]);
  return workspace;
}

// Gives a function that takes one sample: the microseconds of one launch.
Stopwatch::Batch Timer::sampler(const Experiment& experiment, const Workspace& workspace,
                                const Variant& variant, const Schedule& schedule) {
  const auto flush = [&workspace, flushes = schedule.flushes] {
    if (flushes) workspace.flush_l2();
  };
  const Stopwatch::Batch batch = watched(watch_, {Activity::Kind::start, &variant}, [&] {
    return executor_.stopwatch()->prepare(variant.work, rotation_of(experiment, workspace, variant, schedule),
                                          flush);
  });

  return [&, schedule, batch] {
    for (size_t i = 0; i < experiment.buffers.size(); ++i) {
      if (restores(experiment, variant, i)) workspace.initialise_copies(i, schedule.copies);
    }
    return watched(watch_, {Activity::Kind::launch, &variant}, batch) / static_cast<double>(schedule.timed);
  };
}

// Each variant takes one more sample, on fresh buffers. After thousands of launches that shows state that was
// not restored, and in a few of its copies it may show a race.
std::vector<std::string> Timer::check_leftovers(const Experiment& experiment, const Workspace& workspace,
                                                std::span<const Entrant> entrants,
                                                std::span<const Schedule> schedules,
                                                std::span<const Stopwatch::Batch> samplers) {
  std::vector<std::string> troubles(entrants.size());
  Expectation expectation(experiment, executor_, workspace, watch_);
  for (size_t i = 0; i < entrants.size() && experiment.is_own; ++i) {
    if (entrants[i].row->status != Status::ok) continue;
    const Variant& variant = *entrants[i].variant;
    const Schedule& schedule = schedules[i];
    for (size_t buffer = 0; buffer < experiment.buffers.size(); ++buffer)
      workspace.initialise_copies(buffer, copies_of(experiment, variant, buffer, schedule));
    expectation.make(variant, experiment.variants.front().work, {});
    samplers[i]();

    const std::vector<Bindings> copies = rotation_of(experiment, workspace, variant, schedule).copies;
    const uint64_t step = divide_up(copies.size(), kCheckedCopies);
    for (uint64_t back = 0; back < copies.size() && troubles[i].empty(); back += step)
      troubles[i] = expectation.compare(variant, copies[copies.size() - 1 - back], {}, {}).mismatch;
  }
  return troubles;
}

Timer::Samples Timer::sample(std::span<const Stopwatch::Batch> samplers,
                             std::span<const Schedule> schedules) {
  std::vector<std::vector<double>> samples(samplers.size());
  double spent_us = 0;
  const auto take_round = [&] {
    for (size_t i = 0; i < samplers.size(); ++i) {
      samples[i].push_back(samplers[i]());
      // A sample that is over at once still costs its restoring and waiting.
      spent_us +=
          std::max(samples[i].back() * static_cast<double>(schedules[i].untimed + schedules[i].timed), 200.0);
    }
  };

  do take_round();
  while (!warm_ && spent_us < kWarmUpUs);
  warm_ = true;
  for (std::vector<double>& times : samples) times.clear();
  spent_us = 0;

  size_t rounds_that_waited = 0;
  while (!has_enough_samples(samples, spent_us)) {
    take_round();
    if (executor_.stopwatch()->has_to_wait()) ++rounds_that_waited;
  }
  return {samples, rounds_that_waited};
}

void Timer::count_cycles(const Workspace& workspace, const Entrant& entrant) {
  const CycleCount& count = *entrant.variant->cycle_count;
  std::vector<double> cycles, nanoseconds;
  const auto collect = [&](BufferId buffer, std::vector<double>& per_request) {
    const std::string bytes = executor_.memory().read(workspace.region(buffer.index));
    std::vector<uint64_t> readings(bytes.size() / sizeof(uint64_t));
    std::memcpy(readings.data(), bytes.data(), bytes.size());
    for (const uint64_t reading : readings)
      per_request.push_back(static_cast<double>(reading) / static_cast<double>(count.requests));
  };
  for (int launch = 0; launch < kSelfTimedLaunches; ++launch) {
    watched(watch_, {Activity::Kind::launch, entrant.variant},
            [&] { return executor_.execute(entrant.variant->work, workspace.bindings()); });
    collect(count.readings, cycles);
    if (count.nanoseconds) collect(*count.nanoseconds, nanoseconds);
  }

  Row& row = *entrant.row;
  row.figures["cycles"] = median_of(cycles).value;
  if (count.nanoseconds) row.figures["latency_ns"] = median_of(nanoseconds).value;
  if (count.bytes_per_request > 0)
    row.figures["bytes_per_cycle"] = static_cast<double>(count.bytes_per_request) / *row.figures["cycles"];
}

}  // namespace gpumem

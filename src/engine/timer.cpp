#include "engine/timer.hpp"

#include <algorithm>
#include <cstring>

#include "core/units.hpp"

namespace gpumem {
namespace {

constexpr double kWarmUpUs = 30'000;  // an idle card needs this long to raise its clocks
constexpr uint64_t kLargestRotation = 2 * kGiB;
constexpr int kSelfTimedLaunches = 3;  // the median then survives one that was interrupted
constexpr double kNoisy = 0.02;
constexpr double kLaunchBound = 0.25;  // the share of the time that an empty launch would take too

Workload describe(const Experiment& experiment, const Variant& variant) {
  Workload workload;
  for (size_t i = 0; i < experiment.buffers.size(); ++i) {
    if (!uses(variant.work, {i})) continue;
    workload.touched_bytes += experiment.buffers[i].bytes();
    workload.in_place = workload.in_place || experiment.buffers[i].role == Role::inout;
  }
  if (variant.touched_bytes > 0)
    workload.touched_bytes = std::min(workload.touched_bytes, variant.touched_bytes);
  if (variant.cycle_count || variant.stays_cached) workload.touched_bytes = 0;
  return workload;
}

}  // namespace

void Timer::time(const Experiment& experiment, std::span<const Entrant> entrants) {
  Stopwatch& stopwatch = *executor_.stopwatch();
  const uint64_t l2_bytes = executor_.device().l2_bytes;
  const double launch_cost_us = stopwatch.launch_cost_us();
  const uint64_t copies = most_copies(experiment);

  const std::vector<Workload> workloads = calibrate(experiment, entrants);
  std::vector<Schedule> schedules(entrants.size());
  for (size_t i = 0; i < entrants.size(); ++i)
    schedules[i] = schedule_for(workloads[i], settings_.cache, l2_bytes, copies);

  const Workspace workspace = lay_out(experiment, entrants, schedules);
  std::vector<Stopwatch::Batch> samplers(entrants.size());
  for (size_t i = 0; i < entrants.size(); ++i)
    samplers[i] = sampler(experiment, workspace, *entrants[i].variant, schedules[i]);
  const auto [samples, rounds_that_waited] = sample(samplers, schedules);
  const Clocks clocks = stopwatch.clocks();

  for (size_t i = 0; i < entrants.size(); ++i) {
    Row& row = *entrants[i].row;
    row.samples_us = samples[i];
    row.time_us = median_of(samples[i]);
    row.copies = schedules[i].copies;
    row.launches = schedules[i].timed;
    row.sm_clock_mhz = clocks.sm_mhz;
    if (is_cache_resident(workloads[i], schedules[i], l2_bytes)) row.flags.push_back(Flag::cache_resident);
    if (launch_cost_us >= kLaunchBound * row.time_us->value) row.flags.push_back(Flag::launch_bound);
    if (row.time_us->uncertainty() > kNoisy) row.flags.push_back(Flag::noisy);
    if (clocks.throttled) row.flags.push_back(Flag::throttled);
    // Samples that all hold another process's turn agree with each other, so they would not look noisy.
    if (4 * rounds_that_waited >= samples[i].size()) row.flags.push_back(Flag::disturbed);
    if (entrants[i].variant->cycle_count) count_cycles(workspace, entrants[i]);
  }
}

std::vector<Workload> Timer::calibrate(const Experiment& experiment, std::span<const Entrant> entrants) {
  const std::vector<Schedule> once(entrants.size());
  const Workspace workspace = lay_out(experiment, entrants, once);
  std::vector<Workload> workloads;
  for (const Entrant& entrant : entrants) {
    const Stopwatch::Batch launch = sampler(experiment, workspace, *entrant.variant, {});
    const double first = launch();  // also uploads the graph
    workloads.emplace_back(describe(experiment, *entrant.variant)).launch_us = std::min(first, launch());
  }
  return workloads;
}

uint64_t Timer::most_copies(const Experiment& experiment) {
  const auto bytes_for = [&](uint64_t copies) {
    return Workspace::bytes_needed(experiment, {std::vector(experiment.buffers.size(), copies)});
  };
  const uint64_t room = std::min(executor_.memory().capacity(), kLargestRotation);
  if (room < bytes_for(3)) return room < bytes_for(2) ? 1 : 2;
  return (room - bytes_for(0)) / std::max<uint64_t>(bytes_for(4) - bytes_for(3), 1);
}

// Each buffer gets as many copies as any variant that uses it rotates through.
Workspace Timer::lay_out(const Experiment& experiment, std::span<const Entrant> entrants,
                         std::span<const Schedule> schedules) {
  std::vector<uint64_t> copies(experiment.buffers.size(), 1);
  for (size_t buffer = 0; buffer < copies.size(); ++buffer) {
    for (size_t i = 0; i < entrants.size(); ++i) {
      if (uses(entrants[i].variant->work, {buffer}))
        copies[buffer] = std::max(copies[buffer], schedules[i].copies);
    }
  }
  Workspace workspace(experiment, {copies}, executor_.memory(), settings_.seed);
  for (size_t buffer = 0; buffer < copies.size(); ++buffer)
    workspace.initialise_copies(buffer, copies[buffer]);
  return workspace;
}

// Gives a function that takes one sample: the microseconds of one launch.
Stopwatch::Batch Timer::sampler(const Experiment& experiment, const Workspace& workspace,
                                const Variant& variant, const Schedule& schedule) {
  std::vector<Bindings> launches(schedule.untimed + schedule.timed);
  for (uint64_t i = 0; i < launches.size(); ++i) launches[i] = workspace.bindings(i % schedule.copies);

  return [&, schedule, batch = executor_.stopwatch()->prepare(variant.work, launches, schedule.untimed)] {
    for (size_t i = 0; i < experiment.buffers.size(); ++i) {
      const bool spoilt = experiment.buffers[i].role == Role::inout && uses(variant.work, {i});
      if (spoilt) workspace.initialise_copies(i, schedule.copies);
    }
    watch_(&variant);
    const double total_us = batch();
    watch_(nullptr);
    return total_us / static_cast<double>(schedule.timed);
  };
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
    watch_(entrant.variant);
    executor_.execute(entrant.variant->work, workspace.bindings());
    watch_(nullptr);
    collect(count.readings, cycles);
    if (count.nanoseconds) collect(*count.nanoseconds, nanoseconds);
  }

  Row& row = *entrant.row;
  row.cycles = median_of(cycles).value;
  if (count.nanoseconds) row.latency_ns = median_of(nanoseconds).value;
  if (count.bytes_per_request > 0)
    row.bytes_per_cycle = static_cast<double>(count.bytes_per_request) / *row.cycles;
}

}  // namespace gpumem

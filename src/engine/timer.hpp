#pragma once

#include <functional>
#include <span>
#include <vector>

#include "config/config.hpp"
#include "engine/activity.hpp"
#include "engine/schedule.hpp"
#include "engine/workspace.hpp"
#include "executor/executor.hpp"
#include "results/result.hpp"

namespace gpumem {

// A variant that can run, and the row that its figures go to.
struct Entrant {
  const Variant* variant;
  Row* row;
  bool changes_variables = false;       // see Execution
  bool differs_from_reference = false;  // see Verdict
};

// Times variants side by side, one sample of each in turn, so that drift hits all alike.
class Timer {
 public:
  Timer(Executor& executor, const Settings& settings, Watcher watch)
      : executor_(executor), settings_(settings), watch_(std::move(watch)) {}

  // Fills in times, flags and cycles. Gives for each entrant what is wrong with the outputs that its timed
  // launches leave, if anything.
  std::vector<std::string> time(const Experiment& experiment, std::span<const Entrant> entrants);

 private:
  struct Samples {
    std::vector<std::vector<double>> times;  // of each variant
    size_t rounds_that_waited = 0;
  };

  std::vector<Workload> calibrate(const Experiment& experiment, std::span<const Entrant> entrants);
  uint64_t most_copies(const Experiment& experiment, const Workspace::Shape& besides);
  Workspace lay_out(const Experiment& experiment, std::span<const Entrant> entrants,
                    std::span<const Schedule> schedules, Workspace::Shape shape);
  Stopwatch::Batch sampler(const Experiment& experiment, const Workspace& workspace, const Variant& variant,
                           const Schedule& schedule);
  Samples sample(std::span<const Stopwatch::Batch> samplers, std::span<const Schedule> schedules);
  std::vector<std::string> check_leftovers(const Experiment& experiment, const Workspace& workspace,
                                           std::span<const Entrant> entrants,
                                           std::span<const Schedule> schedules,
                                           std::span<const Stopwatch::Batch> samplers);
  void count_cycles(const Workspace& workspace, const Entrant& entrant);

  Executor& executor_;
  Settings settings_;
  Watcher watch_;
  bool warm_ = false;  // the card has been brought up to speed
};

}  // namespace gpumem

#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "config/config.hpp"
#include "engine/spot_check.hpp"
#include "engine/timer.hpp"
#include "executor/executor.hpp"
#include "results/result.hpp"

namespace gpumem {

// Variants that took their process down with them, by name, and how. They are reported and not run again.
using Casualties = std::map<std::string, std::string>;

// Turns experiments into rows: verifies, times, counts, and works out what follows from the figures.
class Runner {
 public:
  using Warn = std::function<void(const std::string&)>;

  Runner(Executor& executor, const Settings& settings, const Watcher& watch, Warn warn,
         SpotCheck::OpenTracer open_tracer = {})
      : executor_(executor),
        settings_(settings),
        watch_(watch),
        warn_(std::move(warn)),
        timer_(executor, settings, watch) {
    if (open_tracer) spot_check_.emplace(std::move(open_tracer), executor.device(), settings.seed);
  }

  // One row for each selected variant.
  std::vector<Row> run(const Experiment& experiment, const Casualties& casualties = {});

 private:
  std::vector<Entrant> load(const Experiment& experiment, const Casualties& casualties,
                            std::vector<Row>& rows);
  std::future<std::vector<Execution>> start_spot_check(const Experiment& experiment,
                                                       const std::vector<Row>& rows);
  void measure(const Experiment& experiment, std::vector<Entrant>& entrants);
  void verify(const Experiment& experiment, std::vector<Entrant>& entrants);
  void count(const Experiment& experiment, const std::vector<Entrant>& entrants);

  Executor& executor_;
  Settings settings_;
  Watcher watch_;
  Warn warn_;
  Timer timer_;
  std::optional<SpotCheck> spot_check_;
};

}  // namespace gpumem

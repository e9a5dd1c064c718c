#include "engine/spot_check.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <thread>

#include "engine/workspace.hpp"

namespace gpumem {

Execution SpotCheck::trace(Executor& tracer, const Experiment& experiment, const Variant& variant) const try {
  const Workspace workspace(experiment,
                            {std::vector<uint64_t>(experiment.buffers.size(), 1), Workspace::kGuardBytes},
                            tracer.memory(), seed_);
  for (size_t i = 0; i < experiment.buffers.size(); ++i) workspace.initialise(i);
  return tracer.execute(variant.work, workspace.bindings(),
                        {.extent = Needs::Extent::spot_check,
                         .counts = false,
                         .allows_races = variant.allows_races,
                         .buffers = experiment.buffers});
} catch (const std::exception&) {
  return {};
}

std::future<std::vector<Execution>> SpotCheck::start(const Experiment& experiment,
                                                     std::vector<size_t> wanted) {
  const size_t threads =
      std::min<size_t>(wanted.size(), std::max(std::thread::hardware_concurrency(), 2U) - 1);
  while (tracers_.size() < threads) tracers_.push_back(open_(device_));
  return std::async(threads > 0 ? std::launch::async : std::launch::deferred, [this, &experiment, threads,
                                                                               wanted = std::move(wanted)] {
    std::vector<Execution> executions(experiment.variants.size());
    const auto work = [&](size_t thread) {
      setpriority(PRIO_PROCESS, gettid(), 10);  // the thread that feeds the card comes first
      for (size_t i = thread; i < wanted.size(); i += threads)
        executions[wanted[i]] = trace(*tracers_[thread], experiment, experiment.variants[wanted[i]]);
    };
    std::vector<std::jthread> workers;
    workers.reserve(threads);
    for (size_t thread = 0; thread < threads; ++thread) workers.emplace_back(work, thread);
    workers.clear();
    return executions;
  });
}

}  // namespace gpumem

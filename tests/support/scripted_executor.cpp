#include "support/scripted_executor.hpp"

#include <algorithm>

namespace gpumem::testing {

Execution ScriptedExecutor::run(const std::vector<Step>& steps, const Bindings& bindings) {
  Execution execution;
  for (const Step& step : steps) {
    const Launch* launch = std::get_if<Launch>(&step);
    const Kernel& kernel = kernels.at(launch != nullptr ? launch->kernel : "trouble");
    kernel.body(bindings);
    execution = kernel.execution;
  }
  return execution;
}

Execution ScriptedExecutor::execute(const Work& work, const Bindings& bindings, Needs /*needs*/) {
  run(work.before, bindings);
  Execution execution = run(work.timed, bindings);
  run(work.after, bindings);
  return execution;
}

Stopwatch::Batch ScriptedExecutor::prepare(const Work& work, const Rotation& rotation,
                                           std::function<void()> flush) {
  PreparedBatch batch{std::get<Launch>(work.timed.at(0)).kernel, {}, rotation.untimed};
  for (size_t i = 0; i < rotation.untimed + rotation.timed; ++i)
    batch.launches.push_back(rotation.copies[i % rotation.copies.size()]);
  batches.push_back(batch);
  return [this, work, rotation, flush = std::move(flush), batch, sample = 0]() mutable {
    for (const Bindings& bindings : rotation.copies) run(work.before, bindings);
    flush();
    for (const Bindings& bindings : batch.launches) run(work.timed, bindings);
    for (const Bindings& bindings : rotation.copies) run(work.after, bindings);
    sampled.push_back(batch.kernel);
    return kernels.at(batch.kernel).launch_us(sample++) * static_cast<double>(rotation.timed);
  };
}

Launch doubling_launch(const std::string& kernel, BufferId to, BufferId from) {
  Launch launch{.kernel = kernel, .args = {to, from}};
  launch.args[0].holes[0].use = {.writes = true};
  launch.args[1].holes[0].use = {.reads = true};
  return launch;
}

Experiment doubling_experiment(const std::vector<std::string>& variants, uint64_t count) {
  Experiment experiment{"doubling", {{"n", std::to_string(count)}}};
  const BufferId in = experiment.add({"in", DType::u32, count, Role::in});
  const BufferId out = experiment.add({"out", DType::u32, count, Role::out});
  for (const std::string& name : variants) {
    experiment.variants.push_back({.name = name, .work = doubling_launch(name, out, in), .bytes = 8 * count});
  }
  return experiment;
}

void double_all(const Bindings& bindings) {
  std::ranges::transform(elements<uint32_t>(bindings[0]), elements<uint32_t>(bindings[1]).begin(),
                         [](uint32_t x) { return 2 * x; });
}

}  // namespace gpumem::testing

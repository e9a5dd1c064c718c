#include "support/scripted_executor.hpp"

#include <algorithm>

namespace gpumem::testing {

Execution ScriptedExecutor::execute(const Work& work, const Bindings& bindings, Needs /*needs*/) {
  const Launch* launch = std::get_if<Launch>(&work);
  const Kernel& kernel = kernels.at(launch != nullptr ? launch->kernel : "trouble");
  kernel.body(bindings);
  return kernel.execution;
}

Stopwatch::Batch ScriptedExecutor::prepare(const Work& work, std::span<const Bindings> launches,
                                           size_t untimed) {
  const PreparedBatch batch{std::get<Launch>(work).kernel, {launches.begin(), launches.end()}, untimed};
  batches.push_back(batch);
  return [this, batch, sample = 0]() mutable {
    const Kernel& kernel = kernels.at(batch.kernel);
    for (const Bindings& bindings : batch.launches) kernel.body(bindings);
    sampled.push_back(batch.kernel);
    return kernel.launch_us(sample++) * static_cast<double>(batch.launches.size() - batch.untimed);
  };
}

Experiment doubling_experiment(const std::vector<std::string>& variants, uint64_t count) {
  Experiment experiment{"doubling", {{"n", std::to_string(count)}}};
  const BufferId in = experiment.add({"in", DType::u32, count, Role::in});
  const BufferId out = experiment.add({"out", DType::u32, count, Role::out});
  for (const std::string& name : variants) {
    experiment.variants.push_back(
        {.name = name, .work = Launch{.kernel = name, .args = {out, in}}, .bytes = 8 * count});
  }
  return experiment;
}

void double_all(const Bindings& bindings) {
  std::ranges::transform(elements<uint32_t>(bindings[0]), elements<uint32_t>(bindings[1]).begin(),
                         [](uint32_t x) { return 2 * x; });
}

}  // namespace gpumem::testing

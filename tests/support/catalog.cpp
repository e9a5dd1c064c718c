#include "support/catalog.hpp"

#include <stdexcept>

#include "engine/plan.hpp"

namespace gpumem::testing {

std::vector<Experiment> traced_plan(const std::string& suite, const std::vector<std::string>& assignments) {
  Config config = select({.suites = {suite}, .assignments = assignments});
  config.settings.traced = true;
  return Planner(config, nominal_device()).plan(nominal_device());
}

AfterLaunch::AfterLaunch(const Experiment& experiment, const Launch& launch)
    : launch_(launch),
      workspace_(experiment, {std::vector<uint64_t>(experiment.buffers.size(), 1)}, tracer_.memory(), 1) {
  for (size_t i = 0; i < experiment.buffers.size(); ++i) workspace_.initialise(i);
  const Execution execution = tracer_.execute(launch, workspace_.bindings(), {.every_block = true});
  if (const std::string trouble = execution.defect + execution.failure; !trouble.empty())
    throw std::runtime_error(trouble);
}

}  // namespace gpumem::testing

#include "support/catalog.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <stdexcept>

#include "engine/plan.hpp"
#include "engine/runner.hpp"

namespace gpumem::testing {

std::vector<Experiment> traced_plan(const std::string& suite, const std::vector<std::string>& assignments,
                                    const Device& device) {
  Config config = select({.suites = {suite}, .assignments = assignments});
  config.settings.traced = true;
  return Planner(config, device).plan(device);
}

Device card_of_one_sm() {
  Device device = nominal_device();
  device.multiprocessors = 1;
  return device;
}

void expect_right_on(const Device& device, const std::string& suite, const std::vector<std::string>& variants,
                     const std::vector<std::string>& assignments) {
  trace::Tracer tracer({.device = device, .blocks = trace::kAllBlocks});
  Runner runner(tracer, {.traced = true}, [](const Activity&) {}, [](const std::string&) {});
  for (Experiment& experiment : traced_plan(suite, assignments, device)) {
    for (Variant& variant : experiment.variants)
      variant.selected = std::ranges::contains(variants, variant.name);
    const std::vector<Row> rows = runner.run(experiment);
    EXPECT_EQ(rows.size(), variants.size());
    for (const Row& row : rows)
      EXPECT_EQ(row.status, Status::ok)
          << row.variant << " at " << format_params(row.params) << ": " << row.note;
  }
}

AfterLaunch::AfterLaunch(const Experiment& experiment, const Work& one_launch)
    : launch_(*one_launch.launches().at(0)),
      workspace_(experiment, {std::vector<uint64_t>(experiment.buffers.size(), 1)}, tracer_.memory(), 1) {
  for (size_t i = 0; i < experiment.buffers.size(); ++i) workspace_.initialise(i);
  const Execution execution =
      tracer_.execute(one_launch, workspace_.bindings(), {.extent = Needs::Extent::whole});
  if (const std::string trouble = execution.defect + execution.failure; !trouble.empty())
    throw std::runtime_error(trouble);
}

}  // namespace gpumem::testing

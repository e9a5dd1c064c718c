#include "support/planning.hpp"

#include <algorithm>

#include "engine/plan.hpp"
#include "util/units.hpp"

namespace gpumem::testing {

Device small_turing() {
  return {.sm = 75,
          .multiprocessors = 40,
          .threads_per_multiprocessor = 1024,
          .memory_bytes = 4 * kGiB,
          .l2_bytes = 4 * kMiB,
          .shared_bytes_per_block = 64 * kKiB};
}

std::vector<Experiment> card_plan(const Device& device, const std::string& suite,
                                  const std::vector<std::string>& assignments) {
  const Config config = select({.suites = {suite}, .assignments = assignments});
  return Planner(config, device).plan(device);
}

const Variant& variant_of(const Experiment& experiment, const std::string& name) {
  const auto found = std::ranges::find(experiment.variants, name, &Variant::name);
  if (found == experiment.variants.end()) throw std::runtime_error("no variant " + name);
  return *found;
}

std::string scripted_finding(const std::string& suite, const std::vector<std::string>& assignments,
                             const std::function<void(Row&)>& script) {
  std::vector<Row> rows;
  for (const Experiment& experiment : card_plan(nominal_device(), suite, assignments)) {
    const size_t first = rows.size();
    for (const Variant& variant : experiment.variants) {
      Row& row = rows.emplace_back(Row{.suite = suite,
                                       .variant = variant.name,
                                       .params = experiment.params,
                                       .baseline = rows.size() == first,
                                       .time_us = exactly(100),
                                       .figures = {{"bytes", variant.bytes}}});
      script(row);
      if (!variant.probe && row.time_us && rows[first].time_us)
        row.speedup = ratio_of(*rows[first].time_us, *row.time_us);
    }
  }
  return catalog_suite(suite)->finding(rows);
}

}  // namespace gpumem::testing

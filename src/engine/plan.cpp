#include "engine/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "util/error.hpp"
#include "util/text.hpp"

namespace gpumem {
namespace {

// Given parameters vary slowest, in the order in which they were given.
std::vector<Axis> all_axes(const Benchmark& benchmark, const Target& target) {
  std::vector<Axis> axes = benchmark.axes;
  for (const Parameter& parameter : benchmark.suite->parameters) {
    if (std::ranges::count(axes, parameter.name, &Axis::name) > 0) continue;
    Axis axis{parameter.name, parameter.defaults(target)};
    if (!axis.values.empty()) axes.push_back(std::move(axis));
  }
  return axes;
}

std::vector<Params> product(const std::vector<Axis>& axes, size_t room) {
  size_t count = 1;
  for (const Axis& axis : axes) count = std::min(count * axis.values.size(), room + 1);
  if (count > room) {
    throw InputError(fmt::format("the run would pass the limit of {} points; shorten a list or split the run",
                                 kMostPoints));
  }
  std::vector<Params> points(count);
  size_t repeat = count;
  for (const Axis& axis : axes) {
    repeat /= axis.values.size();
    for (size_t i = 0; i < count; ++i) points[i][axis.name] = axis.values[i / repeat % axis.values.size()];
  }
  return points;
}

Experiment build(const Benchmark& benchmark, const Params& point, const Target& target) {
  const Suite& suite = *benchmark.suite;
  Experiment experiment{suite.name, point};
  suite.build(experiment, target);
  for (Variant& variant : experiment.variants) {
    const auto info = std::ranges::find(suite.variants, variant.name, &VariantInfo::name);
    variant.selected = benchmark.variants.empty() ? info == suite.variants.end() || !info->only_when_named
                                                  : std::ranges::count(benchmark.variants, variant.name) > 0;
    // A gate on a whole suite passes over its library calls, which no trace can see into.
    const bool gated = !benchmark.variants.empty() || std::holds_alternative<Launch>(variant.work);
    if (!variant.max_excess && variant.selected && gated) variant.max_excess = benchmark.max_excess;
  }
  return experiment;
}

void merge(Experiment& first, const Experiment& again) {
  for (size_t i = 0; i < first.variants.size(); ++i) {
    Variant& variant = first.variants[i];
    variant.selected = variant.selected || again.variants[i].selected;
    if (const auto limit = again.variants[i].max_excess) {
      variant.max_excess = std::min(*limit, variant.max_excess.value_or(*limit));
    }
  }
}

std::vector<Experiment> make_plan(const Config& config, const Target& target) {
  std::vector<std::vector<Params>> points;
  size_t room = kMostPoints;
  for (const Benchmark& benchmark : config.benchmarks) {
    points.push_back(located(benchmark.origin, [&] { return product(all_axes(benchmark, target), room); }));
    room -= points.back().size();
  }

  std::vector<Experiment> plan;
  std::map<std::pair<std::string, Params>, size_t> planned;
  for (size_t i = 0; i < points.size(); ++i) {
    for (const Params& point : points[i]) {
      Experiment experiment = build(config.benchmarks[i], point, target);
      if (std::ranges::none_of(experiment.variants, &Variant::selected)) continue;
      const auto [place, is_new] = planned.try_emplace({experiment.suite, experiment.params}, plan.size());
      if (is_new) {
        plan.push_back(std::move(experiment));
      } else {
        merge(plan[place->second], experiment);
      }
    }
  }
  if (plan.empty())
    throw InputError("none of the chosen variants exists at the chosen points; see 'gpumem list'");
  return plan;
}

std::set<Source> sources_of(const Config& config, const Device& device) {
  std::set<Source> sources;
  make_plan(config, {device, config.settings.traced, [&](const Source& source) {
                       sources.insert(source);
                       return nullptr;
                     }});
  return sources;
}

// A point at which a variant cannot be compiled or launched costs its own row. One that can at none is a
// mistake.
void require_each_variant_to_run(const std::vector<Experiment>& plan) {
  std::set<std::pair<std::string, std::string>> runnable;
  for (const Experiment& experiment : plan) {
    for (const Variant& variant : experiment.variants) {
      if (variant.compile_error.empty() && variant.launch_error.empty())
        runnable.emplace(experiment.suite, variant.name);
    }
  }
  for (const Experiment& experiment : plan) {
    for (const Variant& variant : experiment.variants) {
      if (variant.selected && !runnable.contains({experiment.suite, variant.name}))
        throw InputError(variant.compile_error.empty() ? variant.launch_error : variant.compile_error);
    }
  }
}

}  // namespace

Planner::Planner(const Config& config, const Device& stand_in)
    : config_(config), compiler_(sources_of(config, stand_in)) {}

std::vector<Experiment> Planner::plan(const Device& device, const CheckFiles& check_headers) const {
  const std::map<Source, Compiled> compiled = compiler_.compile(device.sm);
  std::set<std::string> headers;
  for (const auto& [source, result] : compiled)
    headers.insert(result.included_files.begin(), result.included_files.end());
  if (check_headers) check_headers({headers.begin(), headers.end()});
  std::vector<Experiment> plan = make_plan(
      config_, {device, config_.settings.traced, [&](const Source& source) { return &compiled.at(source); }});
  require_each_variant_to_run(plan);
  return plan;
}

std::vector<Summary> summarise(const Config& config, std::vector<Row>& rows) {
  std::map<std::string, const Suite*> suites;
  for (const Benchmark& benchmark : config.benchmarks) suites[benchmark.suite->name] = benchmark.suite.get();
  for (const std::span<const Row> point : by_point(rows)) {
    if (const auto& derive = suites.at(point[0].suite)->derive)
      derive(std::span(rows).subspan(point.data() - rows.data(), point.size()));
  }
  std::map<std::string, std::vector<Row>> by_suite;
  for (const Row& row : rows) by_suite[row.suite].push_back(row);

  std::vector<Summary> summaries;
  for (const Benchmark& benchmark : config.benchmarks) {
    const Suite& suite = *benchmark.suite;
    const auto found = by_suite.extract(suite.name);
    if (!found) continue;
    std::vector<Row>& evidence = found.mapped();
    std::erase_if(evidence, [](const Row& row) { return row.has(Flag::disturbed); });
    summaries.push_back({suite.name, rows[0].gpu, suite.question,
                         evidence.empty() ? "" : std::string(trim(suite.finding(evidence)))});
  }
  return summaries;
}

}  // namespace gpumem

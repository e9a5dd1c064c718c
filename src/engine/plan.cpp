#include "engine/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "config/own/link.hpp"
#include "util/error.hpp"
#include "util/text.hpp"

namespace gpumem {
namespace {

// Given parameters vary slowest, in the order in which they were given.
std::vector<Axis> all_axes(const Benchmark& benchmark, const Target& target) {
  std::vector<Axis> axes = benchmark.axes;
  for (const Parameter& parameter : benchmark.suite->parameters) {
    if (std::ranges::contains(axes, parameter.name, &Axis::name)) continue;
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

void select_variants(const Benchmark& benchmark, Experiment& experiment) {
  const Suite& suite = *benchmark.suite;
  for (Variant& variant : experiment.variants) {
    const auto info = std::ranges::find(suite.variants, variant.name, &VariantInfo::name);
    variant.selected = benchmark.variants.empty() ? info == suite.variants.end() || !info->only_when_named
                                                  : std::ranges::contains(benchmark.variants, variant.name);
    // A gate on a whole suite passes over its library calls, which no trace can see into.
    const bool gated = !benchmark.variants.empty() || !variant.work.launches().empty();
    if (!variant.max_excess && variant.selected && gated) variant.max_excess = benchmark.max_excess;
  }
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

// A benchmark at each of its points. The catalog's are experiments at once, and a user's wait for the
// compiler.
struct Sweep {
  std::vector<Experiment> experiments;
  std::vector<own::Draft> drafts;
};

std::vector<Sweep> sweeps_of(const Config& config, const Target& target, own::FileCache& files) {
  std::vector<std::vector<Params>> points;
  size_t room = kMostPoints;
  for (const Benchmark& benchmark : config.benchmarks) {
    points.push_back(located(benchmark.origin, [&] { return product(all_axes(benchmark, target), room); }));
    room -= points.back().size();
  }

  std::vector<Sweep> sweeps(points.size());
  for (size_t i = 0; i < points.size(); ++i) {
    const Benchmark& benchmark = config.benchmarks[i];
    for (const Params& point : points[i]) {
      if (!benchmark.own) {
        benchmark.suite->build(sweeps[i].experiments.emplace_back(Experiment{benchmark.suite->name, point}),
                               target);
      } else if (std::optional<own::Draft> draft =
                     own::draft_at(*benchmark.own, point, target.device, files)) {
        sweeps[i].drafts.push_back(std::move(*draft));
      }
    }
    if (benchmark.own && sweeps[i].drafts.empty())
      throw InputError(benchmark.own->condition->where +
                       ": it holds at none of the points; change it or the parameters");
  }
  return sweeps;
}

std::set<Source> sources_of(const std::vector<Sweep>& sweeps) {
  std::set<Source> sources;
  for (const Sweep& sweep : sweeps) {
    for (const own::Draft& draft : sweep.drafts) {
      for (const own::DraftLaunch& launch : draft.launches | std::views::join) sources.insert(launch.source);
    }
  }
  return sources;
}

std::vector<Experiment> each_point_once(const Config& config, std::vector<Sweep> sweeps) {
  std::vector<Experiment> plan;
  std::map<std::pair<std::string, Params>, size_t> planned;
  for (size_t i = 0; i < sweeps.size(); ++i) {
    for (Experiment& experiment : sweeps[i].experiments) {
      select_variants(config.benchmarks[i], experiment);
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

// Gives the sources that a plan needs, having found every mistake that shows without a compiler.
std::set<Source> rehearse(const Config& config, const Device& stand_in, own::FileCache& files) {
  std::vector<Sweep> sweeps = sweeps_of(config, {stand_in, config.settings.traced}, files);
  std::set<Source> sources = sources_of(sweeps);
  for (Sweep& sweep : sweeps) {
    for (own::Draft& draft : sweep.drafts) sweep.experiments.push_back(std::move(draft.experiment));
  }
  each_point_once(config, std::move(sweeps));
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

Planner::Planner(const Config& config, const Device& stand_in, CheckFiles check_headers)
    : config_(config),
      check_headers_(std::move(check_headers)),
      compiler_(rehearse(config, stand_in, files_)) {}

std::vector<Experiment> Planner::plan(const Device& device) const {
  const Target target{device, config_.settings.traced};
  std::vector<Sweep> sweeps = sweeps_of(config_, target, files_);
  const CompiledSources compiled = compiler_.compile(sources_of(sweeps), device.sm);
  std::set<std::string> headers;
  for (const auto& [source, result] : compiled)
    headers.insert(result->included_files.begin(), result->included_files.end());
  if (check_headers_) check_headers_({headers.begin(), headers.end()});
  for (size_t i = 0; i < sweeps.size(); ++i) {
    if (const auto& description = config_.benchmarks[i].own)
      sweeps[i].experiments = own::link(*description, std::move(sweeps[i].drafts), compiled, target);
  }
  std::vector<Experiment> plan = each_point_once(config_, std::move(sweeps));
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

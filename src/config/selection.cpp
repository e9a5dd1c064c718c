#include <algorithm>
#include <map>
#include <set>

#include "config/config.hpp"
#include "util/error.hpp"
#include "util/text.hpp"

namespace gpumem {
namespace {

using Names = std::vector<std::string>;

// Commas inside brackets belong to an expression.
Names split_values(const std::string& text) {
  Names values(1);
  int depth = 0;
  for (const char c : text) {
    depth += static_cast<int>(c == '(') - static_cast<int>(c == ')');
    if (c == ',' && depth <= 0) {
      values.emplace_back();
    } else {
      values.back() += c;
    }
  }
  return values;
}

// Insists that each of `wanted` is among the names of some benchmark's suite.
template <class NamesOf>
void check_known(const std::string& option, const std::string& kind, const Names& wanted,
                 const std::vector<Benchmark>& benchmarks, NamesOf names_of) {
  Names known;
  std::set<std::string> seen;
  for (const Benchmark& benchmark : benchmarks) {
    for (const std::string& name : names_of(*benchmark.suite)) {
      if (seen.insert(name).second) known.push_back(name);
    }
  }
  for (const std::string& name : wanted) {
    if (!seen.contains(name)) throw InputError(option + ": " + unknown_name(kind, name, known));
  }
}

Names parameter_names(const Suite& suite) {
  Names names(suite.parameters.size());
  std::ranges::transform(suite.parameters, names.begin(), &Parameter::name);
  return names;
}

Config starting_point(const Selection& selection) {
  if (selection.config) {
    Config config = read_config(*selection.config);
    check_known("--suite", "suite", selection.suites, config.benchmarks,
                [](const Suite& suite) { return Names{suite.name}; });
    std::erase_if(config.benchmarks, [&](const Benchmark& benchmark) {
      return !selection.suites.empty() && !std::ranges::contains(selection.suites, benchmark.suite->name);
    });
    return config;
  }
  Config config;
  const auto add = [&](const SuitePtr& suite) {
    config.benchmarks.push_back({suite, "suite " + suite->name});
  };
  for (const std::string& name : selection.suites)
    add(located("--suite", [&] { return catalog_suite(name); }));
  if (selection.suites.empty()) std::ranges::for_each(catalog(), add);
  return config;
}

void keep_variants(std::vector<Benchmark>& benchmarks, const Names& wanted) {
  check_known("--variant", "variant", wanted, benchmarks, variant_names);
  for (Benchmark& benchmark : benchmarks) {
    benchmark.variants = variant_names(*benchmark.suite);
    std::erase_if(benchmark.variants,
                  [&](const std::string& name) { return !std::ranges::contains(wanted, name); });
  }
  std::erase_if(benchmarks, [](const Benchmark& benchmark) { return benchmark.variants.empty(); });
}

void assign(std::vector<Benchmark>& benchmarks, const Axis& typed) {
  check_known("--set", "parameter", {typed.name}, benchmarks, parameter_names);
  for (Benchmark& benchmark : benchmarks) {
    if (!std::ranges::contains(parameter_names(*benchmark.suite), typed.name)) continue;
    auto axis = std::ranges::find(benchmark.axes, typed.name, &Axis::name);
    if (axis == benchmark.axes.end()) axis = benchmark.axes.insert(axis, {typed.name});
    axis->values = typed.values;
    located("--set " + typed.name + " for " + benchmark.suite->name, [&] {
      for (std::string& value : axis->values)
        value = parameter_of(*benchmark.suite, typed.name).canonical(value);
    });
  }
}

// Setting a parameter twice sweeps both.
std::vector<Axis> typed_axes(const Names& assignments) {
  std::vector<Axis> axes;
  for (const std::string& assignment : assignments) {
    const size_t equals = assignment.find('=');
    if (equals == std::string::npos) {
      throw InputError("--set: write NAME=VALUE or NAME=V1,V2 in place of '" + assignment + "'");
    }
    const std::string name(trim(assignment.substr(0, equals)));
    auto axis = std::ranges::find(axes, name, &Axis::name);
    if (axis == axes.end()) axis = axes.insert(axis, {name});
    axis->values.append_range(split_values(assignment.substr(equals + 1)));
  }
  return axes;
}

}  // namespace

Config select(const Selection& selection) {
  Config config = starting_point(selection);
  if (!selection.variants.empty()) keep_variants(config.benchmarks, selection.variants);
  for (const Axis& axis : typed_axes(selection.assignments)) assign(config.benchmarks, axis);
  return config;
}

}  // namespace gpumem

#include "config/config.hpp"

#include <algorithm>
#include <map>

#include "config/own/reader.hpp"
#include "suites/finding.hpp"
#include "util/error.hpp"
#include "util/text.hpp"
#include "util/units.hpp"

namespace gpumem {
namespace {

template <class Parse>
auto parsed(const ConfigNode& node, Parse parse) {
  const std::string text = node.spelling();
  return located(node.where(), [&] { return parse(text); });
}

std::vector<Axis> read_axes(const ConfigNode& params, const Suite& suite) {
  std::vector<Axis> axes;
  for (const auto& [name, values] : params.members()) {
    Axis& axis = axes.emplace_back(Axis{name});
    const Parameter* parameter = located(params.where(), [&] { return &parameter_of(suite, axis.name); });
    for (const ConfigNode& value : values.filled_list())
      axis.values.push_back(parsed(value, parameter->canonical));
  }
  return axes;
}

// Results write a point as name=value pairs with spaces between them.
std::string own_value(const std::string& text) {
  std::string value(trim(text));
  if (number_in<int64_t>(value)) return value;
  if (const std::optional<int64_t> number = whole_number_in(value)) return std::to_string(*number);
  if (value.empty() || printable(value).contains(' '))
    throw InputError("'" + text + "' must be one number or one word");
  return value;
}

// Selections and reports know a user's benchmark as they know the catalog's.
SuitePtr suite_of(const own::Description& description) {
  Suite suite{.name = description.name, .question = description.question, .finding = fastest_finding};
  for (const std::string& name : description.parameters)
    suite.parameters.push_back({name, "", own_value, always({})});
  for (const own::VariantSpec& variant : description.variants) suite.variants.push_back({variant.name});
  return std::make_shared<Suite>(std::move(suite));
}

Benchmark read_benchmark(const ConfigNode& node, std::vector<std::string>& files) {
  Benchmark benchmark{.origin = node.where()};
  if (!node.find("suite") && (node.find("source") || node.find("buffers"))) {
    benchmark.own = std::make_shared<own::Description>(own::read_description(node, files));
    benchmark.suite = suite_of(*benchmark.own);
  } else {
    node.allow_keys({"suite", "source", "params", "variants", "max_excess"});
    if (node.find("source"))
      node.fail(R"(give either "suite" or "source"; your own benchmark takes a "name")");
    benchmark.suite = parsed(node.at("suite"), catalog_suite);
    const auto variants = node.find("variants");
    for (const ConfigNode& variant : variants ? variants->filled_list() : std::vector<ConfigNode>()) {
      benchmark.variants.push_back(parsed(variant, one_of("variant", variant_names(*benchmark.suite))));
    }
  }
  if (const auto params = node.find("params")) benchmark.axes = read_axes(*params, *benchmark.suite);
  if (const auto limit = node.find("max_excess")) benchmark.max_excess = read_max_excess(*limit);
  return benchmark;
}

}  // namespace

std::string name_of(Cache cache) { return cache == Cache::cold ? "cold" : "warm"; }

Cache parse_cache(const std::string& text) {
  return one_of("cache mode", {"cold", "warm"})(text) == "cold" ? Cache::cold : Cache::warm;
}

uint64_t parse_seed(const std::string& text) { return parse_integer(text, 0, UINT32_MAX); }

int parse_timeout(const std::string& text) { return static_cast<int>(parse_integer(text, 1, 86'400)); }

uint64_t read_max_excess(const ConfigNode& node) {
  return parsed(node, [](const std::string& text) { return parse_integer(text, 0, 1024); });
}

const Parameter& parameter_of(const Suite& suite, const std::string& name) {
  std::vector<std::string> names;
  for (const Parameter& parameter : suite.parameters) {
    if (parameter.name == name) return parameter;
    names.push_back(parameter.name);
  }
  throw InputError(unknown_name("parameter", name, names));
}

std::vector<std::string> variant_names(const Suite& suite) {
  std::vector<std::string> names(suite.variants.size());
  std::ranges::transform(suite.variants, names.begin(), &VariantInfo::name);
  return names;
}

Config read_config(const std::string& path) {
  constexpr const char* kExample =
      R"({"benchmarks": [{"source": "mine.cu", ...}]}; see configs/own_kernel/row_sums.json)";
  if (path.ends_with(".cu") || path.ends_with(".ptx"))
    throw InputError(path + ": a config is JSON that says how to launch this source: " + kExample);
  const ConfigNode root = ConfigNode::read(path);
  if (!root.find("benchmarks") && (root.find("source") || root.find("suite")))
    root.fail(std::string("a benchmark belongs in a list: ") + kExample);
  root.allow_keys({"benchmarks", "cache", "seed", "timeout", "$schema"});
  Config config{.files = {path}};
  if (const auto cache = root.find("cache")) config.settings.cache = parsed(*cache, parse_cache);
  if (const auto seed = root.find("seed")) config.settings.seed = parsed(*seed, parse_seed);
  if (const auto timeout = root.find("timeout"))
    config.settings.timeout_seconds = parsed(*timeout, parse_timeout);

  std::map<std::string, SuitePtr> by_name;
  for (const ConfigNode& node : root.at("benchmarks").filled_list()) {
    const SuitePtr suite = config.benchmarks.emplace_back(read_benchmark(node, config.files)).suite;
    if (by_name.try_emplace(suite->name, suite).first->second != suite) {
      node.fail("another benchmark is called '" + suite->name + R"(' too; give each a "name" of its own)");
    }
  }
  return config;
}

}  // namespace gpumem

#include "config/own/reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "config/config.hpp"
#include "config/own/step_reader.hpp"
#include "util/expression.hpp"
#include "util/lists.hpp"
#include "util/overloaded.hpp"
#include "util/text.hpp"

namespace gpumem::own {
namespace {

std::vector<std::string> variant_keys_and(std::vector<std::string> keys) {
  keys.insert(keys.end(), {"bytes", "flops", "max_excess", "allow_races"});
  return launch_keys_and(std::move(keys));
}

// "x.npy" or {"file": "x.npy"}
DataFile read_data_file(const ConfigNode& node, std::vector<std::string>& files) {
  if (node.is_object()) node.allow_keys({"file"});
  const ConfigNode path = node.is_object() ? node.at("file") : node;
  return {files.emplace_back(path.file_path()), path.where()};
}

void read_init(const ConfigNode& node, BufferSpec& buffer, std::vector<std::string>& files) {
  if (buffer.role.starts_poisoned)
    node.fail("an out buffer starts poisoned; for a starting value, make its role inout");
  const std::string word = node.is_object() ? "" : lowercase(trim(node.spelling()));
  if (node.is_object() || word.ends_with(".npy")) {
    buffer.init = read_data_file(node, files);
  } else if (word != "random") {
    buffer.init = Formula{word == "zero" ? "0" : node.spelling(), node.where()};
  }
}

BufferSpec read_buffer(const std::string& name, const ConfigNode& node, std::vector<std::string>& files) {
  constexpr std::array kRoles{Role::in, Role::out, Role::inout, Role::scratch};
  node.allow_keys({"dtype", "count", "role", "init", "expected", "symbol", "memory"});
  BufferSpec buffer{name, node.where(), formula_of(node.at("dtype")), formula_of(node.at("count")),
                    kRoles.at(node.at("role").choice("role", {"in", "out", "inout", "scratch"}))};
  if (const auto memory = node.find("memory"); memory && memory->choice("memory", {"device", "pinned"}) == 1)
    buffer.place = Place::pinned;
  if (const auto symbol = node.find("symbol")) {
    if (buffer.place == Place::pinned)
      symbol->fail(R"(a module's variable lies on the card; remove "memory")");
    buffer.place = Place::symbol;
    buffer.symbol = word_of(*symbol);
  }
  if (const auto init = node.find("init")) read_init(*init, buffer, files);
  if (const auto expected = node.find("expected")) {
    if (!buffer.role.is_compared) expected->fail("only an out or inout buffer can have expected contents");
    buffer.expected = read_data_file(*expected, files);
  }
  return buffer;
}

// "fill+atomic_sum"
std::string default_name(const std::vector<StepSpec>& steps) {
  const Overloaded name{[](const LaunchSpec& launch) { return launch.kernel.text; },
                        [](const FillSpec&) { return std::string("fill"); },
                        [](const CopySpec&) { return std::string("copy"); }};
  return join(each_of(steps, [&](const StepSpec& step) { return std::visit(name, step); }), "+");
}

VariantSpec read_variant(const Scope& scope) {
  const ConfigNode& node = scope.innermost();
  node.allow_keys(variant_keys_and({"kernel", "steps", "before", "after", "name", "probe"}));
  const std::optional<ConfigNode> steps = node.find("steps");
  if (steps && node.find("kernel"))
    node.fail(R"(give either "kernel" or "steps"; a step names its own kernel)");
  if (steps) steps->filled_list();
  VariantSpec variant{.before = read_steps(scope, "before"),
                      .timed = steps ? read_steps(scope, "steps") : std::vector<StepSpec>{read_launch(scope)},
                      .after = read_steps(scope, "after"),
                      .bytes = formula_of(scope.find("bytes")),
                      .flops = formula_of(scope.find("flops"))};
  variant.name = node.find("name") ? node.at("name").text() : default_name(variant.timed);
  if (const auto limit = node.find("max_excess")) variant.max_excess = read_max_excess(*limit);
  if (const auto probe = node.find("probe")) variant.probe = probe->boolean();
  if (const auto allowed = scope.find("allow_races")) variant.allows_races = allowed->boolean();
  return variant;
}

void read_variants(const ConfigNode& benchmark, Description& description) {
  std::vector<VariantSpec>& variants = description.variants;
  for (const ConfigNode& node : benchmark.at("variants").filled_list()) {
    VariantSpec variant = read_variant(Scope(benchmark).inside(node));
    if (trim(variant.name).empty() || std::ranges::contains(variants, variant.name, &VariantSpec::name)) {
      node.fail(fmt::format("'{}' does not tell this variant from the others; give it a \"name\" of its own",
                            variant.name));
    }
    if (variant.probe && variants.empty())
      node.fail("the first variant is the baseline, and cannot be a probe");
    variants.push_back(std::move(variant));
  }
}

void read_parameters(const ConfigNode& benchmark, Description& description) {
  const ConfigNode buffers = benchmark.at("buffers");
  for (const std::string key : {"params", "let"}) {
    if (!benchmark.find(key)) continue;
    for (const auto& [name, value] : benchmark.at(key).members()) {
      if (!is_identifier(name)) value.fail("a parameter's name is letters, digits and underscores");
      if (const auto buffer = buffers.find(name))
        buffer->fail("a parameter has this name too; rename one of them");
      if (std::ranges::any_of(value.list(), &ConfigNode::is_real)) description.reals.insert(name);
      if (key == "params") {
        description.parameters.push_back(name);
        continue;
      }
      if (std::ranges::contains(description.parameters, name))
        value.fail(R"("params" has this name too; rename one of them)");
      description.derived[name] = formula_of(value);
    }
  }
}

void read_tolerances(const ConfigNode& benchmark, Description& description) {
  if (const auto tolerance = benchmark.find("tolerance")) {
    description.tolerance = tolerance->number();
    if (*description.tolerance < 0 || *description.tolerance >= 1)
      tolerance->fail("a tolerance is relative: use 0 to less than 1");
  }
  if (const auto absolute = benchmark.find("absolute_tolerance")) {
    description.absolute_tolerance = absolute->number();
    if (description.absolute_tolerance < 0) absolute->fail("a tolerance cannot be negative");
    description.tolerance = description.tolerance.value_or(0);
  }
}

// That of the first timed launch comes first.
std::vector<std::string> sources_of(const Description& description) {
  std::vector<std::string> sources;
  for (const VariantSpec& variant : description.variants) {
    for (const std::vector<StepSpec>* steps : {&variant.timed, &variant.before, &variant.after}) {
      for (const StepSpec& step : *steps) {
        if (const auto* launch = std::get_if<LaunchSpec>(&step)) sources.push_back(launch->source);
      }
    }
  }
  return sources;
}

}  // namespace

Description read_description(const ConfigNode& benchmark, std::vector<std::string>& files) {
  benchmark.allow_keys(variant_keys_and({"name", "question", "params", "let", "where", "buffers", "variants",
                                         "tolerance", "absolute_tolerance"}));
  Description description{.condition = formula_of(benchmark.find("where"))};
  read_variants(benchmark, description);
  read_parameters(benchmark, description);
  read_tolerances(benchmark, description);
  for (const auto& [name, node] : benchmark.at("buffers").members())
    description.buffers.push_back(read_buffer(name, node, files));

  std::vector<std::string> sources = sources_of(description);
  if (const auto source = benchmark.find("source")) sources.push_back(source->file_path());
  files.append_range(sources);
  const auto name = benchmark.find("name");
  const auto question = benchmark.find("question");
  description.name = name              ? name->text()
                     : sources.empty() ? ""
                                       : std::filesystem::path(sources[0]).stem().string();
  if (trim(description.name).empty()) benchmark.fail("give this benchmark a \"name\"");
  description.question = question ? question->text() : "How do these kernels compare?";
  return description;
}

}  // namespace gpumem::own

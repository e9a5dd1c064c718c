#include "config/own/step_reader.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "compile/architecture.hpp"
#include "experiment/dtype.hpp"
#include "util/error.hpp"
#include "util/lists.hpp"
#include "util/text.hpp"

namespace gpumem::own {
namespace {

namespace fs = std::filesystem;

std::string existing(const ConfigNode& node, fs::file_type type) {
  const fs::path path = fs::absolute(node.file_path());
  std::error_code absent;
  if (fs::status(path, absent).type() != type) {
    node.fail(fmt::format("there is no {} '{}'; paths are relative to the config",
                          type == fs::file_type::regular ? "file" : "folder", path.string()));
  }
  // "./a.cu" and "a.cu" are one module. A source that is a link still finds the headers beside that link.
  return type == fs::file_type::regular ? fs::canonical(path.parent_path()) / path.filename()
                                        : fs::canonical(path);
}

std::vector<Formula> formulas_of(const std::optional<ConfigNode>& list) {
  std::vector<Formula> formulas;
  for (const ConfigNode& node : list ? list->filled_list() : std::vector<ConfigNode>())
    formulas.push_back(formula_of(node));
  return formulas;
}

std::vector<Formula> read_dimensions(const std::optional<ConfigNode>& list) {
  std::vector<Formula> extents = formulas_of(list);
  if (extents.size() > 3) list->fail("give one, two or three dimensions");
  return extents;
}

TensorMapSpec read_tensor_map(const ConfigNode& node) {
  node.allow_keys({"tensor_map", "shape", "box", "strides", "swizzle", "l2_promotion", "out_of_bounds"});
  TensorMapSpec map{.where = node.where(),
                    .tensor = formula_of(node.at("tensor_map")),
                    .shape = formulas_of(node.at("shape")),
                    .box = formulas_of(node.at("box")),
                    .strides = formulas_of(node.find("strides")),
                    .swizzle = formula_of(node.find("swizzle")),
                    .l2_promotion = formula_of(node.find("l2_promotion"))};
  const size_t rank = map.shape.size();
  if (rank > 5) node.at("shape").fail("a tensor map has one to five axes");
  if (map.box.size() != rank)
    node.at("box").fail(fmt::format("give an extent for each of the shape's {} axes", rank));
  if (!map.strides.empty() && map.strides.size() != rank - 1)
    node.at("strides").fail(
        fmt::format("give {}, in elements: the first axis has none", counted(rank - 1, "stride")));
  if (const auto fill = node.find("out_of_bounds"))
    map.fills_with_nan = fill->choice("fill", {"zero", "nan"}) == 1;
  return map;
}

void flatten(const ConfigNode& node, std::vector<ValueSpec>& values) {
  if (node.is_list() || (node.is_object() && node.find("struct"))) {
    if (node.is_object()) node.allow_keys({"struct"});
    for (const ConfigNode& member : (node.is_list() ? node : node.at("struct")).list())
      flatten(member, values);
  } else if (!node.is_object()) {
    values.push_back({formula_of(node)});
  } else if (node.find("tensor_map")) {
    values.push_back({read_tensor_map(node)});
  } else if (const auto members = node.members(); members.size() == 1) {
    values.push_back({formula_of(members[0].second),
                      located(node.where(), [&] { return parse_dtype(members[0].first); })});
  } else if (!members.empty()) {
    node.fail(R"(write {"struct": [...]}, {"tensor_map": ...}, or a type and a value such as {"f32": 2})");
  }
}

StepSpec read_step(const Scope& variant, const ConfigNode& node) {
  if (node.find("fill")) {
    node.allow_keys({"fill", "value", "count"});
    return FillSpec{formula_of(node.at("fill")),
                    formula_of(node.find("value")).value_or(Formula{"0", node.where()}),
                    formula_of(node.find("count"))};
  }
  if (node.find("copy")) {
    node.allow_keys({"copy", "to", "count"});
    return CopySpec{formula_of(node.at("copy")), formula_of(node.at("to")), formula_of(node.find("count"))};
  }
  node.allow_keys(launch_keys_and({"kernel", "fill", "copy"}));
  if (!node.find("kernel"))
    node.fail(R"(a step has a "kernel", or is {"fill": B, "value": V} or {"copy": B, "to": B})");
  return read_launch(variant.inside(node));
}

}  // namespace

Scope Scope::inside(ConfigNode node) const {
  Scope inner = *this;
  inner.nodes_.push_back(std::move(node));
  return inner;
}

std::vector<ConfigNode> Scope::all(const std::string& key) const {
  std::vector<ConfigNode> found;
  for (const ConfigNode& node : nodes_) {
    if (const auto value = node.find(key)) found.push_back(*value);
  }
  return found;
}

std::optional<ConfigNode> Scope::find(const std::string& key) const {
  const std::vector<ConfigNode> found = all(key);
  return found.empty() ? std::nullopt : std::optional(found.back());
}

ConfigNode Scope::at(const std::string& key) const {
  const std::optional<ConfigNode> found = find(key);
  if (!found) innermost().fail(fmt::format("add the key \"{}\", here or to the benchmark", key));
  return *found;
}

std::vector<std::string> launch_keys_and(std::vector<std::string> keys) {
  keys.insert(keys.end(), {"source", "include_dirs", "defines", "flags", "grid", "block", "cluster",
                           "cooperative", "shared_bytes", "args"});
  return keys;
}

Formula formula_of(const ConfigNode& node) { return {node.spelling(), node.where()}; }

Formula word_of(const ConfigNode& node) { return {std::string(trim(node.text())), node.where()}; }

std::optional<Formula> formula_of(const std::optional<ConfigNode>& node) {
  return node ? std::optional(formula_of(*node)) : std::nullopt;
}

LaunchSpec read_launch(const Scope& scope) {
  LaunchSpec launch{.where = scope.innermost().where(),
                    .source = existing(scope.at("source"), fs::file_type::regular),
                    .kernel = word_of(scope.innermost().at("kernel")),
                    .grid = read_dimensions(scope.at("grid")),
                    .block = read_dimensions(scope.find("block")),
                    .cluster = read_dimensions(scope.find("cluster")),
                    .shared_bytes = formula_of(scope.find("shared_bytes")),
                    .where_of_args = scope.at("args").where()};
  for (const ConfigNode& list : scope.all("include_dirs")) {
    for (const ConfigNode& folder : list.list())
      launch.include_dirs.push_back(existing(folder, fs::file_type::directory));
  }
  for (const ConfigNode& list : scope.all("flags")) {
    const std::vector<std::string> flags = each_of(list.list(), &ConfigNode::text);
    located(list.where(), [&] { add_flags(launch.flags, flags); });
  }
  for (const ConfigNode& defines : scope.all("defines")) {
    for (const auto& [name, value] : defines.members())
      launch.defines[name] = {value.is_text() ? value.text() : value.literal(), value.where()};
  }
  if (const auto cooperative = scope.find("cooperative")) launch.cooperative = cooperative->boolean();
  for (const ConfigNode& node : scope.at("args").list())
    flatten(node, launch.args.emplace_back(ArgumentSpec{node.where()}).values);
  return launch;
}

std::vector<StepSpec> read_steps(const Scope& variant, const std::string& key) {
  const std::optional<ConfigNode> list = variant.innermost().find(key);
  std::vector<StepSpec> steps;
  for (const ConfigNode& node : list ? list->list() : std::vector<ConfigNode>())
    steps.push_back(read_step(variant, node));
  return steps;
}

}  // namespace gpumem::own

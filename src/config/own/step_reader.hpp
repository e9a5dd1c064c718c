#pragma once

// Reads a variant's steps from its config.

#include "config/node.hpp"
#include "config/own/description.hpp"

namespace gpumem::own {

// An entry of the config, and those around it, from which it inherits the keys that it lacks.
class Scope {
 public:
  explicit Scope(ConfigNode outermost) : nodes_{std::move(outermost)} {}

  Scope inside(ConfigNode node) const;
  const ConfigNode& innermost() const { return nodes_.back(); }

  std::optional<ConfigNode> find(const std::string& key) const;
  ConfigNode at(const std::string& key) const;

  // For keys whose values add up: the outermost comes first.
  std::vector<ConfigNode> all(const std::string& key) const;

 private:
  std::vector<ConfigNode> nodes_;
};

// With those that a benchmark, a variant and a step may all have.
std::vector<std::string> launch_keys_and(std::vector<std::string> keys);

Formula formula_of(const ConfigNode& node);
Formula word_of(const ConfigNode& node);  // which must be a string
std::optional<Formula> formula_of(const std::optional<ConfigNode>& node);

// The innermost entry names the kernel.
LaunchSpec read_launch(const Scope& scope);

// Those under `key` of a variant; none if it has no such key.
std::vector<StepSpec> read_steps(const Scope& variant, const std::string& key);

}  // namespace gpumem::own

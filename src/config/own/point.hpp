#pragma once

#include <optional>
#include <string>

#include "util/expression.hpp"
#include "experiment/params.hpp"
#include "config/node.hpp"

namespace gpumem::own {

// One point of a sweep, which gives a config's expressions their values.
class Point {
 public:
  explicit Point(const Params& params);

  std::vector<std::string> names() const;

  // A parameter's value, if the node is its name; else the node as it is spelled.
  std::string text(const ConfigNode& node) const;

  // A number or an integer expression.
  int64_t integer(const ConfigNode& node, int64_t least, int64_t most) const;
  int64_t integer(const ConfigNode& place, const std::string& expression) const;

  // An expression that uses parameters becomes its value; other text is left for the preprocessor.
  std::string define(const ConfigNode& node) const;

  // The parameters that nothing has asked for so far.
  std::vector<std::string> unused() const { return unused_; }

  // Fails, naming this point.
  [[noreturn]] void fail(const ConfigNode& node, const std::string& message) const;

 private:
  const Params& params_;
  Variables integers_;
  mutable std::vector<std::string> unused_ = names();
};

}  // namespace gpumem::own

#pragma once

#include <optional>

#include "util/expression.hpp"

namespace gpumem::model {

// The variables of an index expression: `lane`, and whatever the user names after it.
class LaneScope {
 public:
  // A variable that set() gives its value. Returns its position.
  size_t declare(const std::string& name);
  void set(size_t position, int64_t value) { values_[position] = value; }

  // A variable that each lane computes from the earlier ones.
  void define(const std::string& name, std::string_view text);

  // Lanes for which this is zero take no part.
  void restrict_to(std::string_view condition) { condition_ = parse(condition); }

  Expression parse(std::string_view text) const { return {text, names_}; }

  // Whether a definition or the condition refers to this variable.
  bool uses(std::string_view name) const;

  // Makes value_of() speak for this lane. False if the lane takes no part.
  bool enter(int lane);
  int64_t value_of(const Expression& expression) const { return expression.evaluate(values_); }

 private:
  std::vector<std::string> names_{"lane"};
  std::vector<int64_t> values_{0};
  std::vector<std::pair<size_t, Expression>> definitions_;
  std::optional<Expression> condition_;
};

// "pitch=72" gives "pitch" and "72". Throws InputError.
std::pair<std::string, std::string> parse_assignment(std::string_view text);

}  // namespace gpumem::model

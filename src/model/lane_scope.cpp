#include "model/lane_scope.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "util/error.hpp"
#include "util/text.hpp"

namespace gpumem::model {

size_t LaneScope::declare(const std::string& name) {
  constexpr size_t kMostVariables = 32;
  if (std::ranges::contains(names_, name)) {
    throw InputError(fmt::format("'{}' already has a value", name));
  }
  if (names_.size() > kMostVariables) throw InputError(fmt::format("more than {} variables", kMostVariables));
  names_.push_back(name);
  values_.push_back(0);
  return names_.size() - 1;
}

void LaneScope::define(const std::string& name, std::string_view text) {
  Expression expression = parse(text);  // before the name exists, so that it cannot refer to itself
  definitions_.emplace_back(declare(name), std::move(expression));
}

bool LaneScope::uses(std::string_view name) const {
  return (condition_ && condition_->uses(name)) ||
         std::ranges::any_of(definitions_,
                             [&](const auto& definition) { return definition.second.uses(name); });
}

bool LaneScope::enter(int lane) {
  values_.front() = lane;
  for (const auto& [position, expression] : definitions_) set(position, value_of(expression));
  return !condition_ || value_of(*condition_) != 0;
}

std::pair<std::string, std::string> parse_assignment(std::string_view text) {
  const size_t equals = text.find('=');
  const std::string_view name = trim(text.substr(0, equals));
  if (equals == std::string_view::npos || !is_identifier(name)) {
    throw InputError(fmt::format("'{}' is not NAME=VALUE", text));
  }
  return {std::string(name), std::string(trim(text.substr(equals + 1)))};
}

}  // namespace gpumem::model

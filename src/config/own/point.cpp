#include "config/own/point.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "util/error.hpp"

namespace gpumem::own {

Point::Point(const Params& params) : params_(params) {
  for (const auto& [name, text] : params) {
    int64_t value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error == std::errc{} && *end == '\0') integers_[name] = value;
  }
}

std::vector<std::string> Point::names() const {
  std::vector<std::string> names;
  for (const auto& [name, value] : params_) names.push_back(name);
  return names;
}

void Point::fail(const ConfigNode& node, const std::string& message) const {
  node.fail(params_.empty() ? message : fmt::format("{} (at {})", message, format_params(params_)));
}

std::string Point::text(const ConfigNode& node) const {
  const std::string spelling = node.spelling();
  std::erase(unused_, spelling);
  const auto parameter = params_.find(spelling);
  return parameter == params_.end() ? spelling : parameter->second;
}

int64_t Point::integer(const ConfigNode& place, const std::string& expression) const {
  if (params_.contains(expression) && !integers_.contains(expression)) {
    fail(place, fmt::format("{} is not a whole number", expression));
  }
  std::erase_if(unused_, [&](const std::string& name) { return expression.find(name) != std::string::npos; });
  try {
    return evaluate(expression, integers_);
  } catch (const InputError& error) {
    fail(place, error.what());
  }
}

int64_t Point::integer(const ConfigNode& node, int64_t least, int64_t most) const {
  const int64_t value = integer(node, node.spelling());
  if (value < least || value > most)
    fail(node, fmt::format("{} is out of range: use {} to {}", value, least, most));
  return value;
}

std::string Point::define(const ConfigNode& node) const {
  if (!node.is_text()) return node.literal();
  if (params_.contains(node.text())) return text(node);
  try {
    const Expression expression(node.text(), names());
    if (std::ranges::none_of(names(), [&](const std::string& name) { return expression.uses(name); }))
      return node.text();
  } catch (const InputError&) {
    return node.text();
  }
  return std::to_string(integer(node, node.text()));
}

}  // namespace gpumem::own

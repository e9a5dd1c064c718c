#include "config/own/point.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "experiment/dtype.hpp"
#include "util/error.hpp"
#include "util/expression.hpp"
#include "util/text.hpp"
#include "util/units.hpp"

namespace gpumem::own {

double as_real(const Number& number) {
  return std::visit([](auto value) { return static_cast<double>(value); }, number);
}

std::optional<uint64_t> element_bits(DType type, const Number& number) {
  if (is_float(type)) {
    const double real = as_real(number);
    const uint64_t bits = float_bits(type, real);
    const double kept = element_value(type, bits);
    return std::isfinite(kept) || kept == real || std::isnan(real) ? std::optional(bits) : std::nullopt;
  }
  if (const auto* huge = std::get_if<uint64_t>(&number); huge != nullptr && type == DType::u64) return *huge;
  const auto* whole = std::get_if<int64_t>(&number);
  return whole != nullptr && holds(type, *whole) ? std::optional<uint64_t>(*whole) : std::nullopt;
}

Point::Point(const Description& description, Params params, const Device& device)
    : description_(description), params_(std::move(params)), values_(params_) {
  if (!description.derived.contains("multiprocessors"))
    values_.try_emplace("multiprocessors", std::to_string(device.multiprocessors));
  for (const auto& [name, value] : values_) names_.push_back(name);
  for (const auto& [name, formula] : description.derived) names_.push_back(name);
}

void Point::fail(const std::string& where, const std::string& message) const {
  throw InputError(params_.empty() ? fmt::format("{}: {}", where, message)
                                   : fmt::format("{}: {} (at {})", where, message, format_params(params_)));
}

bool Point::has(const std::string& name) const {
  return values_.contains(name) || description_.derived.contains(name);
}

const std::string& Point::value_of(const std::string& name) const {
  used_.insert(name);
  if (const auto known = values_.find(name); known != values_.end()) return known->second;

  const Formula& formula = description_.derived.at(name);
  if (std::ranges::count(being_derived_, name) > 0)
    fail(formula.where,
         fmt::format("it depends on itself: {} needs {}", join(being_derived_, " needs "), name));
  if (being_derived_.size() >= Expression::kDeepest)
    fail(formula.where,
         fmt::format("it ends a chain of more than {} derived parameters", Expression::kDeepest));
  being_derived_.push_back(name);
  const std::optional<int64_t> whole = located(formula.where, [&] { return whole_number_in(formula.text); });
  std::string value = whole ? std::to_string(*whole)
                      : has(formula.text) || number_in<double>(formula.text)
                          ? text(formula)
                          : std::to_string(integer(formula));
  being_derived_.pop_back();
  return values_[name] = std::move(value);
}

std::string Point::text(const Formula& formula) const {
  return has(formula.text) ? value_of(formula.text) : formula.text;
}

Number Point::number(const Formula& formula) const {
  const std::string spelling(trim(text(formula)));
  if (spelling == "true" || spelling == "false") return int64_t{spelling == "true"};
  if (const auto value = number_in<int64_t>(spelling)) return *value;
  if (const auto value = number_in<uint64_t>(spelling)) return *value;
  if (const auto value = number_in<double>(spelling)) return *value;
  return integer(formula);
}

int64_t Point::integer(const Formula& formula) const {
  bool is_deriving = false;  // an error then has its own place
  try {
    const Expression expression(formula.text, names_);
    for (const auto& [name, value] : params_) {
      if (expression.uses(name)) used_.insert(name);
    }
    return expression.evaluate_lazily([&](size_t i) {
      is_deriving = true;
      const std::optional<int64_t> value = number_in<int64_t>(value_of(names_[i]));
      is_deriving = false;
      if (!value) throw InputError(names_[i] + " is not a whole number");
      return *value;
    });
  } catch (const InputError& error) {
    if (is_deriving) throw;
    fail(formula.where, error.what());
  }
}

int64_t Point::integer(const Formula& formula, int64_t least, int64_t most) const {
  const int64_t value = integer(formula);
  if (value < least || value > most)
    fail(formula.where, fmt::format("{} is out of range: use {} to {}", value, least, most));
  return value;
}

std::string Point::define(const Formula& formula) const {
  if (has(formula.text)) return value_of(formula.text);
  try {
    const Expression expression(formula.text, names_);
    if (std::ranges::none_of(names_, [&](const std::string& name) { return expression.uses(name); }))
      return formula.text;
  } catch (const InputError&) {
    return formula.text;
  }
  return std::to_string(integer(formula));
}

std::string Point::with_braces_filled(const Formula& formula) const {
  std::string filled;
  std::string_view rest = formula.text;
  for (size_t open = 0; (open = rest.find('{')) != std::string_view::npos;) {
    const size_t close = rest.find('}', open);
    if (close == std::string_view::npos) fail(formula.where, "a '{' is never closed");
    const Formula inside{std::string(trim(rest.substr(open + 1, close - open - 1))), formula.where};
    filled.append(rest.substr(0, open));
    filled += has(inside.text) ? with_cpp_name(value_of(inside.text)) : std::to_string(integer(inside));
    rest.remove_prefix(close + 1);
  }
  return filled.append(rest);
}

std::vector<std::string> Point::unused() const {
  std::vector<std::string> names;
  for (const auto& [name, value] : params_) {
    if (!used_.contains(name)) names.push_back(name);
  }
  return names;
}

}  // namespace gpumem::own

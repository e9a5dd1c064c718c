#include "config/own/point.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "experiment/dtype.hpp"
#include "util/error.hpp"
#include "util/text.hpp"
#include "util/units.hpp"

namespace gpumem::own {
namespace {

std::optional<Number> literal_in(std::string_view text) {
  if (text == "true" || text == "false") return int64_t{text == "true"};
  if (const auto value = number_in<int64_t>(text)) return *value;
  if (const auto value = number_in<uint64_t>(text)) return *value;
  if (const auto value = number_in<double>(text)) return *value;
  const auto bits =
      lowercase(text).starts_with("0x") ? number_in<uint64_t>(text.substr(2), 16) : std::nullopt;
  return bits > uint64_t{INT64_MAX} ? std::optional<Number>(*bits) : std::nullopt;
}

// A real keeps its point, so that C++ takes it for one too.
std::string spelled(Expression::Value value) {
  const std::string text = std::visit([](auto number) { return fmt::to_string(number); }, value);
  return std::holds_alternative<double>(value) && number_in<int64_t>(text) ? text + ".0" : text;
}

}  // namespace

std::optional<int64_t> as_whole(const Number& number) {
  if (const auto* whole = std::get_if<int64_t>(&number)) return *whole;
  const double real = as_real(number);
  return std::abs(real) < 0x1p53 && std::trunc(real) == real ? std::optional<int64_t>(real) : std::nullopt;
}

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
  const std::optional<int64_t> whole = as_whole(number);
  return whole && holds(type, *whole) ? std::optional<uint64_t>(*whole) : std::nullopt;
}

Point::Point(const Description& description, Params params, const Device& device)
    : description_(description), params_(std::move(params)) {
  for (const auto& [name, value] : params_) set(name, value);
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

void Point::set(const std::string& name, std::string value) const {
  if (description_.reals.contains(name) && number_in<int64_t>(value)) value += ".0";
  values_[name] = std::move(value);
}

const std::string& Point::value_of(const std::string& name) const {
  used_.insert(name);
  if (const auto known = values_.find(name); known != values_.end()) return known->second;

  const Formula& formula = description_.derived.at(name);
  if (std::ranges::contains(being_derived_, name))
    fail(formula.where,
         fmt::format("it depends on itself: {} needs {}", join(being_derived_, " needs "), name));
  if (being_derived_.size() >= Expression::kDeepest)
    fail(formula.where,
         fmt::format("it ends a chain of more than {} derived parameters", Expression::kDeepest));
  being_derived_.push_back(name);
  const std::optional<int64_t> whole = located(formula.where, [&] { return whole_number_in(formula.text); });
  const bool is_word =
      has(formula.text) || literal_in(formula.text) || with_cpp_name(formula.text) != formula.text;
  set(name, whole     ? std::to_string(*whole)
            : is_word ? text(formula)
                      : spelled(evaluate(formula, Numbers::whole_or_real)));
  being_derived_.pop_back();
  return values_.at(name);
}

std::string Point::text(const Formula& formula) const {
  return has(formula.text) ? value_of(formula.text) : formula.text;
}

Expression::Value Point::operand(const std::string& name, Numbers numbers) const {
  const std::optional<Number> number = literal_in(values_.at(name));
  if (number && std::holds_alternative<double>(*number) && numbers == Numbers::whole_or_real)
    return as_real(*number);
  if (const std::optional<int64_t> whole = number ? as_whole(*number) : std::nullopt) return *whole;
  throw InputError(fmt::format("{} is {}, which is not a whole number", name, values_.at(name)));
}

Expression::Value Point::evaluate(const Formula& formula, Numbers numbers) const {
  bool is_deriving = false;  // an error then has its own place
  try {
    const Expression expression(formula.text, names_, numbers);
    for (const auto& [name, value] : params_) {
      if (expression.uses(name)) used_.insert(name);
    }
    return expression.evaluate_lazily([&](size_t i) {
      is_deriving = true;
      value_of(names_[i]);
      is_deriving = false;
      return operand(names_[i], numbers);
    });
  } catch (const InputError& error) {
    if (is_deriving) throw;
    fail(formula.where, error.what());
  }
}

Number Point::number(const Formula& formula) const {
  if (const std::optional<Number> literal = literal_in(trim(text(formula)))) return *literal;
  return std::visit([](auto value) { return Number(value); }, evaluate(formula, Numbers::whole_or_real));
}

void Point::check_not_truncated(const Formula& formula) const {
  if (const auto derived = description_.derived.find(formula.text); derived != description_.derived.end())
    return check_not_truncated(derived->second);
  if (!formula.text.contains('/') || number(formula) != Number(int64_t{0})) return;
  const std::string real = replaced(formula.text, "/", "*1.0/");
  if (formula.text.find_first_of("%&|^~<>") == std::string::npos &&
      as_real(number({real, formula.where})) != 0)
    fail(formula.where,
         fmt::format("{} is 0 in whole numbers, as in C; for a float, write {}", formula.text, real));
}

int64_t Point::integer(const Formula& formula) const {
  return std::get<int64_t>(evaluate(formula, Numbers::whole));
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
  return spelled(evaluate(formula, Numbers::whole_or_real));
}

std::string Point::with_braces_filled(const Formula& formula) const {
  std::string filled;
  std::string_view rest = formula.text;
  for (size_t open = 0; (open = rest.find('{')) != std::string_view::npos;) {
    const size_t close = rest.find('}', open);
    if (close == std::string_view::npos) fail(formula.where, "a '{' is never closed");
    const Formula inside{std::string(trim(rest.substr(open + 1, close - open - 1))), formula.where};
    filled.append(rest.substr(0, open));
    filled += has(inside.text) && !description_.reals.contains(inside.text)
                  ? with_cpp_name(value_of(inside.text))
                  : std::to_string(integer(inside));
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

#include "util/expression.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>

#include "util/error.hpp"
#include "util/expression_code.hpp"
#include "util/text.hpp"

namespace gpumem {

void Expression::fail(size_t column, std::string_view cause) const {
  constexpr size_t kLongestShown = 60;
  const std::string shown = text_.size() > kLongestShown ? text_.substr(0, kLongestShown) + "..." : text_;
  throw InputError(fmt::format("column {} of '{}': {}", column, printable(shown), cause));
}

void Expression::fail(const Step& step, std::string_view cause, std::span<const int64_t> values) const {
  std::vector<std::string> settings;
  for (size_t i = 0; i < values.size(); ++i) {
    if (uses(names_[i])) settings.push_back(fmt::format("{}={}", names_[i], values[i]));
  }
  fail(step.column, fmt::format("{}{}{}", cause, settings.empty() ? "" : " where ", join(settings, ", ")));
}

inline int64_t Expression::apply(const Step& step, int64_t a, int64_t b,
                                 std::span<const int64_t> values) const {
  int64_t result = 0;
  const auto unless = [&](bool overflowed) {
    if (overflowed) fail(step, "the result overflows 64 bits", values);
    return result;
  };
  switch (step.code) {
    case Code::multiply: return unless(__builtin_mul_overflow(a, b, &result));
    case Code::add: return unless(__builtin_add_overflow(a, b, &result));
    case Code::subtract: return unless(__builtin_sub_overflow(a, b, &result));
    case Code::divide:
    case Code::remainder:
      if (b == 0) fail(step, "division by zero", values);
      unless(a == std::numeric_limits<int64_t>::min() && b == -1);
      return step.code == Code::divide ? a / b : a % b;
    case Code::shift_left:
    case Code::shift_right:
      if (b < 0 || b > 63) fail(step, fmt::format("a shift by {} is outside 0 to 63", b), values);
      if (step.code == Code::shift_right) return a >> b;
      return unless(__builtin_mul_overflow(a, uint64_t{1} << b, &result));
    case Code::less: return a < b;
    case Code::less_equal: return a <= b;
    case Code::greater: return a > b;
    case Code::greater_equal: return a >= b;
    case Code::equal: return a == b;
    case Code::not_equal: return a != b;
    case Code::bit_and: return a & b;
    case Code::bit_xor: return a ^ b;
    case Code::bit_or: return a | b;
    case Code::min: return std::min(a, b);
    default: return std::max(a, b);
  }
}

Expression::Value Expression::apply(const Step& step, Value a, Value b,
                                    std::span<const int64_t> values) const {
  if (std::holds_alternative<int64_t>(a) && std::holds_alternative<int64_t>(b) && step.code != Code::sqrt)
    return apply(step, std::get<int64_t>(a), std::get<int64_t>(b), values);
  const auto as_real = [](auto value) { return static_cast<double>(value); };
  const double x = std::visit(as_real, a), y = std::visit(as_real, b);
  const auto finite = [&](double result) {
    if (!std::isfinite(result)) fail(step, "the result is not a finite number", values);
    return result;
  };
  switch (step.code) {
    case Code::multiply: return finite(x * y);
    case Code::divide: return finite(x / y);
    case Code::add: return finite(x + y);
    case Code::subtract: return finite(x - y);
    case Code::sqrt: return finite(std::sqrt(x));
    case Code::min: return std::min(x, y);
    case Code::max: return std::max(x, y);
    default: break;
  }
  if (step.code < Code::less || step.code > Code::not_equal) fail(step, "this takes whole numbers", values);
  return apply(step, int64_t{x > y}, int64_t{x < y}, values);  // these compare as x and y do
}

// `values` are for messages.
template <class T>
T Expression::run(std::span<const int64_t> values, const auto& fetch) const {
  std::array<T, kLongest> stack;  // every value on it took at least one character to write
  size_t size = 0;
  for (size_t next = 0; next < steps_.size();) {
    const Step& step = steps_[next++];
    switch (step.code) {
      case Code::constant: stack[size++] = step.operand; break;
      case Code::real_constant: stack[size++] = static_cast<T>(std::bit_cast<double>(step.operand)); break;
      case Code::variable: stack[size++] = fetch(step.operand); break;
      case Code::jump: next = step.operand; break;
      case Code::jump_if_zero:
        --size;
        // NOLINTNEXTLINE(misc-redundant-expression): the two zeros differ where T is whole or real.
        if (stack[size] == T(int64_t{0}) || stack[size] == static_cast<T>(0.0)) next = step.operand;
        break;
      default: --size, stack[size - 1] = apply(step, stack[size - 1], stack[size], values);
    }
  }
  return stack[size - 1];
}

int64_t Expression::evaluate(std::span<const int64_t> values) const {
  return run<int64_t>(values, [&](size_t i) { return values[i]; });
}

Expression::Value Expression::evaluate_lazily(const std::function<Value(size_t)>& value_of) const {
  return run<Value>({}, value_of);
}

bool Expression::uses(std::string_view name) const {
  return std::ranges::any_of(
      steps_, [&](const Step& step) { return step.code == Code::variable && names_[step.operand] == name; });
}

int64_t evaluate(std::string_view text, const Variables& variables) {
  std::vector<std::string> names;
  std::vector<int64_t> values;
  for (const auto& [name, value] : variables) {
    names.push_back(name);
    values.push_back(value);
  }
  return Expression(text, std::move(names)).evaluate(values);
}

}  // namespace gpumem

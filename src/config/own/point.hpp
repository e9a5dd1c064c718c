#pragma once

#include <set>
#include <string>
#include <variant>

#include "config/own/description.hpp"
#include "experiment/device.hpp"
#include "experiment/params.hpp"
#include "util/expression.hpp"

namespace gpumem::own {

// uint64_t only for what int64_t cannot hold.
using Number = std::variant<int64_t, uint64_t, double>;

double as_real(const Number& number);
std::optional<int64_t> as_whole(const Number& number);  // 64.0 is 64

// The bits of the element that is exactly that number, or for a float nearest to it. None if it does not fit.
std::optional<uint64_t> element_bits(DType type, const Number& number);

// One point of a sweep, which gives formulas their values. Its functions throw InputError.
class Point {
 public:
  Point(const Description& description, Params params, const Device& device);

  const Description& description() const { return description_; }

  // Of all that a formula may use: parameters, derived ones, and "multiprocessors".
  const std::vector<std::string>& names() const { return names_; }

  // A parameter's value, if the formula is its name; else the formula as it is spelled.
  std::string text(const Formula& formula) const;

  Number number(const Formula& formula) const;

  // For a float: refuses a quotient such as 1/n, which C's whole numbers make zero.
  void check_not_truncated(const Formula& formula) const;

  int64_t integer(const Formula& formula) const;
  int64_t integer(const Formula& formula, int64_t least, int64_t most) const;

  // An expression that uses parameters becomes its value; other text is left for the preprocessor.
  std::string define(const Formula& formula) const;

  // "tiled<{tile}, {dtype}>" becomes "tiled<32, float>".
  std::string with_braces_filled(const Formula& formula) const;

  // The parameters that nothing has asked for so far.
  std::vector<std::string> unused() const;

  // The message ends by naming this point.
  [[noreturn]] void fail(const std::string& where, const std::string& message) const;

 private:
  const std::string& value_of(const std::string& name) const;
  bool has(const std::string& name) const;
  void set(const std::string& name, std::string value) const;

  using Numbers = Expression::Numbers;
  Expression::Value evaluate(const Formula& formula, Numbers numbers) const;
  Expression::Value operand(const std::string& name, Numbers numbers) const;

  const Description& description_;
  Params params_;
  std::vector<std::string> names_;

  // A derived parameter is worked out when it is first needed, so that "where" can rule out a division by
  // zero.
  mutable Params values_;
  mutable std::vector<std::string> being_derived_;
  mutable std::set<std::string> used_;
};

}  // namespace gpumem::own

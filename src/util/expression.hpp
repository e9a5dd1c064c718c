#pragma once

// C's expressions over named variables, plus min(a, b) and max(a, b), in checked 64-bit arithmetic.
// Every failure is an InputError that gives the column and the cause.

#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace gpumem {

using Variables = std::map<std::string, int64_t>;

// Parsed once, evaluated many times.
class Expression {
 public:
  static constexpr size_t kLongest = 4096;  // characters
  static constexpr int kDeepest = 64;       // brackets, unary operators and ?: inside one another

  using Value = std::variant<int64_t, double>;

  // With reals there is also sqrt(x), and an operation on whole numbers still gives a whole number, as in C.
  enum class Numbers { whole, whole_or_real };

  // `names` are the variables that `text` may use.
  Expression(std::string_view text, std::vector<std::string> names, Numbers numbers = Numbers::whole);

  // For whole numbers. `values` are in the order of `names`; those of unused variables are not read.
  int64_t evaluate(std::span<const int64_t> values) const;

  // Asks `value_of` for the variable at a position of `names` only once it is needed.
  Value evaluate_lazily(const std::function<Value(size_t)>& value_of) const;

  bool uses(std::string_view name) const;
  const std::string& text() const { return text_; }

 private:
  enum class Code : uint8_t;
  class Parser;

  // One instruction of a stack machine.
  struct Step {
    Code code;
    uint32_t column;
    int64_t operand;  // a constant, a variable's position, or the step to jump to
  };

  [[noreturn]] void fail(size_t column, std::string_view cause) const;
  [[noreturn]] void fail(const Step& step, std::string_view cause, std::span<const int64_t> values) const;
  template <class T>
  T run(std::span<const int64_t> values, const auto& fetch) const;
  int64_t apply(const Step& step, int64_t a, int64_t b, std::span<const int64_t> values) const;
  Value apply(const Step& step, Value a, Value b, std::span<const int64_t> values) const;

  std::string text_;
  std::vector<std::string> names_;
  std::vector<Step> steps_;
};

// For an expression that is needed once.
int64_t evaluate(std::string_view text, const Variables& variables = {});

// Whether an expression could refer to a variable of this name.
bool is_identifier(std::string_view name);

}  // namespace gpumem

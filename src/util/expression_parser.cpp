// Turns the text of an Expression into its steps.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cctype>
#include <charconv>
#include <limits>
#include <optional>

#include "util/error.hpp"
#include "util/expression_code.hpp"
#include "util/text.hpp"

namespace gpumem {
namespace {

bool is_digit(char c) { return std::isdigit(static_cast<unsigned char>(c)) != 0; }
bool is_name_letter(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

}  // namespace

// Precedence climbing. A run of binary operators is a loop, so only nesting deepens the recursion.
class Expression::Parser {
 public:
  Parser(Expression& target, Numbers numbers)
      : target_(target), text_(target.text_), takes_reals_(numbers == Numbers::whole_or_real) {
    advance();
  }

  void parse() {
    conditional();
    if (token_ == ")") fail("this ')' closes nothing");
    if (!token_.empty()) fail_expecting("an operator");
  }

 private:
  struct Binary {
    std::string_view token;
    int precedence;
    Code code;
  };
  static constexpr std::array<Binary, 18> kBinaries{{
      {"*", 10, Code::multiply},
      {"/", 10, Code::divide},
      {"%", 10, Code::remainder},
      {"+", 9, Code::add},
      {"-", 9, Code::subtract},
      {"<<", 8, Code::shift_left},
      {">>", 8, Code::shift_right},
      {"<", 7, Code::less},
      {"<=", 7, Code::less_equal},
      {">", 7, Code::greater},
      {">=", 7, Code::greater_equal},
      {"==", 6, Code::equal},
      {"!=", 6, Code::not_equal},
      {"&", 5, Code::bit_and},
      {"^", 4, Code::bit_xor},
      {"|", 3, Code::bit_or},
      {"&&", 2, Code::jump_if_zero},
      {"||", 1, Code::jump_if_zero},
  }};

  static const Binary* binary_named(std::string_view token) {
    const auto* found = std::ranges::find(kBinaries, token, &Binary::token);
    return found == kBinaries.end() ? nullptr : found;
  }

  [[noreturn]] void fail(std::string_view cause) const { target_.fail(column(), cause); }
  [[noreturn]] void fail_expecting(std::string_view what) const {
    fail(token_.empty() ? fmt::format("expected {}, but the expression ends", what)
                        : fmt::format("expected {}, not '{}'", what, token_));
  }

  size_t column() const { return start_ + 1; }

  // Words keep their dots and UTF-8 stays whole, so that a message can quote "1.5" or "threadIdx.x".
  void advance() {
    start_ = std::min(text_.find_first_not_of(" \t\r\n", start_ + token_.size()), text_.size());
    const std::string_view rest = text_.substr(start_);
    const auto in_word = [](char c) { return is_name_letter(c) || c == '.' || (c & 0x80) != 0; };
    const size_t word = std::ranges::find_if_not(rest, in_word) - rest.begin();
    token_ = rest.substr(0, word != 0 ? word : 2);
    if (token_ == "++" || token_ == "--") fail(fmt::format("'{}' would change a variable", token_));
    if (word == 0 && binary_named(token_) == nullptr) token_ = rest.substr(0, 1);
  }

  bool accept(std::string_view token) {
    if (token_ != token) return false;
    advance();
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) fail_expecting(fmt::format("'{}'", token));
  }

  size_t emit(Code code, int64_t operand = 0, size_t at_column = 0) {
    target_.steps_.push_back({code, static_cast<uint32_t>(at_column), operand});
    return target_.steps_.size() - 1;
  }

  void emit_with_constant(Code code, int64_t constant, size_t at_column = 0) {
    emit(Code::constant, constant);
    emit(code, 0, at_column);
  }

  // Runs one of two pieces of code, by the value on the stack. The other cannot fail, as in C.
  void emit_choice(auto if_true, auto if_false) {
    const size_t to_false = emit(Code::jump_if_zero);
    if_true();
    const size_t to_end = emit(Code::jump);
    target_.steps_[to_false].operand = std::ssize(target_.steps_);
    if_false();
    target_.steps_[to_end].operand = std::ssize(target_.steps_);
  }

  void nested(void (Parser::*part)()) {
    if (++depth_ > kDeepest) fail(fmt::format("nested more than {} deep", kDeepest));
    (this->*part)();
    --depth_;
  }

  void conditional() {
    binaries(1);
    if (!accept("?")) return;
    const auto branch = [&] { nested(&Parser::conditional); };
    emit_choice(branch, [&] { expect(":"), branch(); });
  }

  void binaries(int least_precedence) {
    unary();
    while (const Binary* binary = binary_named(token_)) {
      if (binary->precedence < least_precedence) return;
      const size_t at = column();
      advance();
      const auto right = [&] { binaries(binary->precedence + 1); };
      const auto right_is_true = [&] { right(), emit_with_constant(Code::not_equal, 0); };
      if (binary->token == "&&") {
        emit_choice(right_is_true, [&] { emit(Code::constant, 0); });
      } else if (binary->token == "||") {
        emit_choice([&] { emit(Code::constant, 1); }, right_is_true);
      } else {
        right();
        emit(binary->code, 0, at);
      }
    }
  }

  // Each is a binary operation with a constant.
  void unary() {
    const size_t at = column();
    const auto prefix = [&](std::string_view token, Code code, int64_t constant) {
      if (!accept(token)) return false;
      nested(&Parser::unary);
      emit_with_constant(code, constant, at);
      return true;
    };
    if (!prefix("-", Code::multiply, -1) && !prefix("+", Code::add, 0) && !prefix("~", Code::bit_xor, -1) &&
        !prefix("!", Code::equal, 0)) {
      primary();
    }
  }

  void primary() {
    if (accept("(")) {
      nested(&Parser::conditional);
      return expect(")");
    }
    if (token_.empty() || !is_name_letter(token_.front())) fail_expecting("a number, a name or '('");
    const std::vector<std::string>& names = target_.names_;
    if (const std::optional<double> value = real()) {
      emit(Code::real_constant, std::bit_cast<int64_t>(*value));
    } else if (is_digit(token_.front())) {
      emit(Code::constant, number());
    } else if (const auto name = std::ranges::find(names, token_); name != names.end()) {
      emit(Code::variable, name - names.begin());
    } else if (token_ == "min" || token_ == "max") {
      return call(token_ == "min" ? Code::min : Code::max);
    } else if (token_ == "sqrt" && takes_reals_) {
      const size_t at = column();
      advance();
      nested(&Parser::primary);
      return emit_with_constant(Code::sqrt, 0, at);
    } else {
      fail(unknown_name("name", token_, names));
    }
    advance();
  }

  void call(Code code) {
    advance();
    expect("(");
    nested(&Parser::conditional);
    expect(",");
    nested(&Parser::conditional);
    expect(")");
    emit(code);
  }

  // Such as 0.5, 1e-3 or 2.0f. The token grows to hold the sign of an exponent.
  std::optional<double> real() {
    if (!takes_reals_ || !is_digit(token_.front())) return std::nullopt;
    double value = 0;
    const auto [end, error] = std::from_chars(token_.begin(), text_.data() + text_.size(), value);
    const std::string_view digits(token_.begin(), end);
    if (error != std::errc{} || digits.find_first_of(".eE") == std::string_view::npos) return std::nullopt;
    token_ = text_.substr(start_, digits.size() + text_.substr(start_ + digits.size()).starts_with('f'));
    return value;
  }

  int64_t number() const {
    const std::string prefix = lowercase(token_.substr(0, 2));
    const int base = prefix == "0x" ? 16 : prefix == "0b" ? 2 : token_.starts_with('0') ? 8 : 10;
    const std::string_view digits = token_.substr(base == 16 || base == 2 ? 2 : 0);
    int64_t value = 0;
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value, base);
    if (error == std::errc::result_out_of_range) fail("the number does not fit a signed 64-bit integer");
    if (error != std::errc{} || end != digits.end()) {
      fail(fmt::format("'{}' is not a whole number: write it as 40, 0x28 or (octal) 050, with no suffix",
                       token_));
    }
    return value;
  }

  Expression& target_;
  std::string_view text_;
  bool takes_reals_;
  std::string_view token_;  // empty at the end
  size_t start_ = 0;
  int depth_ = 0;
};

Expression::Expression(std::string_view text, std::vector<std::string> names, Numbers numbers)
    : text_(text), names_(std::move(names)) {
  if (text.size() > kLongest) fail(kLongest + 1, fmt::format("longer than {} characters", kLongest));
  Parser(*this, numbers).parse();
}

bool is_identifier(std::string_view name) {
  return !name.empty() && !is_digit(name.front()) && std::ranges::all_of(name, is_name_letter);
}

}  // namespace gpumem

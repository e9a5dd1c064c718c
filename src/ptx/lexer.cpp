#include "ptx/lexer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <utility>

#include "util/error.hpp"
#include "util/text.hpp"

namespace gpumem::ptx {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }

bool is_word(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || is_digit(c) || c == '_' || c == '$';
}

size_t word_length(std::string_view text) {
  size_t length = 1;
  while (length < text.size()) {
    if (is_word(text[length])) {
      ++length;
    } else if (text[0] == '.' && text.substr(length).starts_with("::")) {
      length += 2;
    } else {
      break;
    }
  }
  return length;
}

size_t number_length(std::string_view text) {
  size_t length = word_length(text);
  if (text.substr(length).starts_with('.')) length += word_length(text.substr(length));
  const bool decimal = text.find_first_not_of("0123456789.") == length - 1;
  const bool signed_exponent = decimal && (text[length - 1] == 'e' || text[length - 1] == 'E') &&
                               length < text.size() && (text[length] == '-' || text[length] == '+');
  return signed_exponent ? length + word_length(text.substr(length)) : length;
}

}  // namespace

void malformed(int line, const std::string& what) {
  throw InputError(fmt::format("line {} of the PTX: {}", line, printable(what)));
}

void Lexer::skip_blanks() {
  while (!rest_.empty()) {
    size_t length = 1;
    if (rest_.starts_with("//")) {
      length = std::min(rest_.find('\n'), rest_.size());
    } else if (rest_.starts_with("/*")) {
      const size_t close = rest_.find("*/", 2);
      if (close == std::string_view::npos) malformed(line_, "a comment is never closed");
      length = close + 2;
      line_ += static_cast<int>(std::ranges::count(rest_.substr(0, length), '\n'));
    } else if (rest_[0] == '\n') {
      ++line_;
    } else if (static_cast<unsigned char>(rest_[0]) > ' ') {
      return;
    }
    rest_.remove_prefix(length);
  }
}

Token Lexer::scan() {
  const auto token = [&](Token::Kind kind, size_t length) {
    return Token{kind, rest_.substr(0, length), line_};
  };
  if (rest_.empty()) return token(Token::Kind::end, 0);
  const char first = rest_[0];
  if (is_digit(first)) return token(Token::Kind::number, number_length(rest_));
  if (is_word(first) || first == '%') return token(Token::Kind::name, word_length(rest_));
  if (first == '.') return token(Token::Kind::directive, word_length(rest_));
  if (first != '"') return token(Token::Kind::punctuation, 1);
  const size_t close = rest_.find('"', 1);
  if (close == std::string_view::npos) malformed(line_, "a string is never closed");
  return token(Token::Kind::string, close + 1);
}

Token Lexer::take() {
  skip_blanks();
  const Token token = scan();
  rest_.remove_prefix(token.text.size());
  return std::exchange(next_, token);
}

std::string_view Lexer::rest_of_line() const { return {next_.text.begin(), std::ranges::find(rest_, '\n')}; }

bool Lexer::accept(std::string_view text) {
  if (!at(text)) return false;
  take();
  return true;
}

void Lexer::expect(std::string_view text) {
  if (!accept(text)) expected(fmt::format("'{}'", text));
}

std::string_view Lexer::expect(Token::Kind kind, std::string_view what) {
  if (!at(kind)) expected(what);
  return take().text;
}

uint64_t Lexer::integer(uint64_t most) {
  std::string_view digits = next_.text;
  if (digits.ends_with('U')) digits.remove_suffix(1);
  int base = digits.starts_with('0') ? 8 : 10;
  if (base == 8 && digits.size() > 2 && !is_digit(digits[1])) {
    base = digits[1] == 'b' || digits[1] == 'B' ? 2 : 16;
    digits.remove_prefix(2);
  }
  uint64_t value = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value, base);
  if (error != std::errc() || end != digits.end() || value > most) {
    expected(fmt::format("an integer up to {}", most));
  }
  take();
  return value;
}

Excerpt Lexer::skip_to(std::string_view closer) {
  const Token first = next_;
  for (int depth = 0; depth > 0 || !at(closer); take()) {
    if (at(Token::Kind::end)) expected(fmt::format("'{}'", closer));
    depth += static_cast<int>(at("{")) - static_cast<int>(at("}"));
  }
  return {{first.text.begin(), take().text.begin()}, first.line};
}

void Lexer::expected(std::string_view what) const {
  const std::string found = at(Token::Kind::end) ? "the end" : fmt::format("'{:.40}'", printable(next_.text));
  malformed(next_.line, fmt::format("expected {}, found {}", what, found));
}

}  // namespace gpumem::ptx

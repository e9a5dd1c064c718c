#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace gpumem::ptx {

// A stretch of a module's text, and the line on which it starts.
struct Excerpt {
  std::string_view text;
  int line = 1;
};

struct Token {
  enum class Kind { end, name, directive, number, string, punctuation };  // a directive starts with a dot
  Kind kind = Kind::end;
  std::string_view text;
  int line = 0;
};

// Throws InputError for PTX that is not well formed.
[[noreturn]] void malformed(int line, const std::string& what);

// Splits PTX into tokens, which point into its text. "ld.shared::cta.f32" is a name and two directives.
class Lexer {
 public:
  explicit Lexer(Excerpt excerpt) : rest_(excerpt.text), line_(excerpt.line) { take(); }

  const Token& peek() const { return next_; }
  bool at(Token::Kind kind) const { return next_.kind == kind; }
  bool at(std::string_view text) const { return next_.text == text; }

  Token take();
  std::string_view rest_of_line() const;  // from the next token on, with any comment
  bool accept(std::string_view text);
  void expect(std::string_view text);
  std::string_view expect(Token::Kind kind, std::string_view what);
  uint64_t integer(uint64_t most = ~0ULL);

  // Passes over everything up to and including a `closer` outside braces, and gives what came before it.
  Excerpt skip_to(std::string_view closer);

  [[noreturn]] void expected(std::string_view what) const;

 private:
  void skip_blanks();
  Token scan();

  std::string_view rest_;
  int line_;
  Token next_;
};

}  // namespace gpumem::ptx

// Reads what stands outside functions.

#include <charconv>

#include "ptx/grammar.hpp"
#include "util/error.hpp"

namespace gpumem::ptx {
namespace {

std::vector<Variable> parse_parameters(Lexer& lexer) {
  std::vector<Variable> parameters;
  if (!lexer.accept("(")) return parameters;
  while (!lexer.accept(")")) {
    if (!parameters.empty()) lexer.expect(",");
    parameters.push_back(parse_declarator(lexer, parse_attributes(lexer)));
  }
  return parameters;
}

void parse_function(Lexer& lexer, Module& module) {
  Function function;
  function.results = parse_parameters(lexer);
  function.name = lexer.expect(Token::Kind::name, "the function's name");
  function.parameters = parse_parameters(lexer);
  while (!lexer.at("{") && !lexer.accept(";")) {  // ".maxntid 256, 1, 1" and the like
    if (lexer.at(Token::Kind::end)) lexer.expected("the function's body");
    if (lexer.accept(".pragma")) {
      lexer.skip_to(";");
    } else {
      lexer.take();
    }
  }
  if (lexer.accept("{")) function.body = lexer.skip_to("}");
  Function& known = module.functions[function.name];
  if (!known.body) known = std::move(function);
}

void parse_variables(Lexer& lexer, Module& module, bool external) {
  Variable attributes = parse_attributes(lexer);
  attributes.external = external;
  do {
    Variable& variable = module.variables.emplace_back(parse_declarator(lexer, attributes));
    module.variable_named[variable.name] = &variable;
  } while (lexer.accept(","));
  if (lexer.accept("=")) {
    module.variables.back().initializer = lexer.skip_to(";");
  } else {
    lexer.expect(";");
  }
}

// nvcc writes each byte of a path beyond ASCII as three octal digits.
std::string unescaped(std::string_view text) {
  std::string bytes;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '\\' || i + 1 == text.size()) {
      bytes += text[i];
      continue;
    }
    const std::string_view digits = text.substr(++i, 3);
    auto code = static_cast<unsigned char>(digits[0]);
    if (const char* end = std::from_chars(digits.begin(), digits.end(), code, 8).ptr; end > digits.begin())
      i += end - digits.begin() - 1;
    bytes += static_cast<char>(code);
  }
  return bytes;
}

void parse_file(Lexer& lexer, Module& module) {
  const uint64_t index = lexer.integer();
  const std::string_view quoted = lexer.expect(Token::Kind::string, "a path");
  module.files[index] = unescaped(quoted.substr(1, quoted.size() - 2));
  while (lexer.accept(",")) lexer.integer();
}

}  // namespace

Module parse_module(std::string_view text) {
  Module module;
  for (Lexer lexer({text}); !lexer.at(Token::Kind::end);) {
    const bool external = lexer.accept(".extern");
    if (lexer.accept(".visible") || lexer.accept(".weak") || lexer.accept(".common")) continue;
    if (lexer.accept(".version") || lexer.accept(".target")) {
      do lexer.take();
      while (lexer.accept(","));
    } else if (lexer.accept(".address_size")) {
      if (lexer.integer() != 64) throw Unsupported("trace covers only PTX with 64-bit addresses");
    } else if (lexer.accept(".file")) {
      parse_file(lexer, module);
    } else if (lexer.accept(".section")) {
      lexer.skip_to("{");
      lexer.skip_to("}");
    } else if (lexer.accept(".pragma") || lexer.accept(".alias")) {
      lexer.skip_to(";");
    } else if (lexer.accept(".entry") || lexer.accept(".func")) {
      parse_function(lexer, module);
    } else if (lexer.at(Token::Kind::directive) && space_named(lexer.peek().text.substr(1))) {
      parse_variables(lexer, module, external);
    } else {
      lexer.expected("a function, a variable or a directive");
    }
  }
  module.variable_named[kReservedShared] = &module.variables.emplace_back(
      Variable{.name = kReservedShared, .space = Space::shared, .alignment = 16, .bytes = 288});
  return module;
}

std::vector<Operand> parse_initializer(const Module& module, const Variable& variable) {
  std::vector<Operand> values;
  Lexer lexer(variable.initializer);
  if (lexer.at(Token::Kind::end)) return values;
  Operand all = parse_operand(lexer);
  if (!lexer.at(Token::Kind::end)) lexer.expected("';'");
  for_each_item(all, [&](Operand& value) {
    resolve_in_module(module, value);
    values.push_back(value);
  });
  return values;
}

}  // namespace gpumem::ptx

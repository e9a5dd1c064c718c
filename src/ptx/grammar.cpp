#include "ptx/grammar.hpp"

#include <bit>
#include <cstdlib>

#include "util/units.hpp"

namespace gpumem::ptx {
namespace {

using Kind = Operand::Kind;

constexpr int kDeepestNesting = 16;

Operand parse_number(Lexer& lexer) {
  const bool minus = lexer.accept("-");
  const std::string_view text = lexer.peek().text;
  if (!lexer.at(Token::Kind::number)) lexer.expected("an operand");

  Operand number{.kind = Kind::integer};
  if (text.starts_with("0f") || text.starts_with("0F")) number.kind = Kind::f32;
  if (text.starts_with("0d") || text.starts_with("0D")) number.kind = Kind::f64;
  if (text.find_first_of(".eE") != std::string_view::npos &&
      text.find_first_not_of("0123456789.eE+-") == std::string_view::npos) {
    number.kind = Kind::f64;
    number.value = same_bits<uint64_t>(std::strtod(std::string(lexer.take().text).c_str(), nullptr));
  } else {
    number.value = lexer.integer();
  }
  if (minus && number.kind == Kind::integer) number.value = -number.value;
  if (minus && number.kind != Kind::integer) number.value ^= 1ULL << (number.kind == Kind::f32 ? 31 : 63);
  while (lexer.accept("*")) number.value *= lexer.integer();
  return number;
}

Operand parse_name(Lexer& lexer) {
  std::string_view name = lexer.take().text;
  if (name == "generic" && lexer.accept("(")) {  // a variable's generic address is its plain one here
    name = lexer.expect(Token::Kind::name, "a variable");
    lexer.expect(")");
  }
  if (lexer.at(Token::Kind::directive)) name = {name.begin(), lexer.take().text.end()};  // "%tid.x"
  return {.name = name};
}

Operand parse_list(Lexer& lexer, std::string_view closer, int depth) {
  Operand list{.kind = Kind::list};
  while (!lexer.accept(closer)) {
    if (!list.items.empty()) lexer.expect(",");
    list.items.push_back(parse_operand(lexer, depth + 1));
  }
  return list;
}

}  // namespace

std::optional<Type> type_named(std::string_view name) {
  using enum DType;
  // clang-format off
  static const std::map<std::string_view, Type> kTypes{
      {"b8", {u8}},  {"b16", {u16}}, {"b32", {u32}}, {"b64", {u64}}, {"pred", {u32, 1, true}},
      {"u8", {u8}},  {"u16", {u16}}, {"u32", {u32}}, {"u64", {u64}}, {"u16x2", {u16, 2}},
      {"s8", {i8}},  {"s16", {i16}}, {"s32", {i32}}, {"s64", {i64}}, {"s16x2", {i16, 2}},
                     {"f16", {f16}}, {"f32", {f32}}, {"f64", {f64}}, {"f16x2", {f16, 2}},
                     {"bf16", {bf16}},                               {"bf16x2", {bf16, 2}}};
  // clang-format on
  const auto found = kTypes.find(name);
  return found == kTypes.end() ? std::nullopt : std::optional(found->second);
}

std::optional<Space> space_named(std::string_view name) {
  name = name.substr(0, name.find(':'));  // an address itself tells whose shared memory it is
  if (name == "global") return Space::global;
  if (name == "shared") return Space::shared;
  if (name == "local") return Space::local;
  if (name == "const") return Space::constant;
  if (name == "param") return Space::param;
  return std::nullopt;
}

std::optional<uint64_t> literal_bits(const Operand& operand, Type type) {
  if (operand.kind == Kind::integer) {
    if (type.predicate) return operand.value != 0 ? ~0ULL : 0;
    if (type.element != DType::f32 && type.element != DType::f64) return operand.value;
    return float_bits(type.element, element_value(DType::i64, operand.value));
  }
  if (operand.kind != Kind::f32 && operand.kind != Kind::f64) return std::nullopt;
  const DType written = operand.kind == Kind::f32 ? DType::f32 : DType::f64;
  if (size_of(written) == type.bytes()) return operand.value;
  return float_bits(is_float(type.element) ? type.element : DType::f32,
                    element_value(written, operand.value));
}

Variable parse_attributes(Lexer& lexer) {
  Variable variable;
  uint64_t alignment = 1;
  uint64_t elements = 1;
  bool pointee = false;  // what follows ".ptr" describes the memory that a parameter points to
  while (lexer.at(Token::Kind::directive)) {
    const std::string_view word = lexer.take().text.substr(1);
    pointee |= word == "ptr";
    if (word == "align") {
      const uint64_t stated = lexer.integer(64 * kKiB);
      if (!std::has_single_bit(stated)) malformed(lexer.peek().line, "an alignment must be a power of two");
      if (!pointee) alignment = stated;
    }
    if (word == "attribute") lexer.skip_to(")");
    if (word == "v2" || word == "v4") elements = word[1] - '0';
    if (!variable.space) variable.space = space_named(word);
    if (!variable.type) variable.type = type_named(word);
  }
  variable.bytes = elements * (variable.type ? variable.type->bytes() : 16);  // b128 and opaque types
  variable.alignment = std::max(alignment, variable.bytes);
  return variable;
}

Variable parse_declarator(Lexer& lexer, Variable attributes) {
  attributes.name = lexer.expect(Token::Kind::name, "a name");
  while (lexer.accept("[")) {
    attributes.bytes *=
        lexer.at("]") ? 0 : lexer.integer(kLargestSize / std::max<uint64_t>(attributes.bytes, 1));
    lexer.expect("]");
  }
  return attributes;
}

Operand parse_operand(Lexer& lexer, int depth) {
  if (depth > kDeepestNesting) malformed(lexer.peek().line, "brackets are nested too deeply");
  if (lexer.accept("{")) return parse_list(lexer, "}", depth);
  if (lexer.accept("(")) return parse_list(lexer, ")", depth);
  if (lexer.accept("[")) {
    Operand list = parse_list(lexer, "]", depth);
    if (list.items.size() == 1) return std::move(list.items[0]);
    return list;
  }
  const bool negated = lexer.accept("!");
  Operand operand = lexer.at(Token::Kind::name) ? parse_name(lexer) : parse_number(lexer);
  operand.negated = negated;
  while (lexer.accept("+") || lexer.at("-")) operand.value += parse_number(lexer).value;
  if (lexer.accept("|")) return {.kind = Kind::list, .items = {operand, parse_operand(lexer, depth + 1)}};
  return operand;
}

void resolve_in_module(const Module& module, Operand& operand) {
  if (operand.kind != Kind::name) return;
  if (const auto variable = module.variable_named.find(operand.name);
      variable != module.variable_named.end()) {
    operand.kind = Kind::variable;
    operand.variable = variable->second;
  } else if (const auto function = module.functions.find(operand.name); function != module.functions.end()) {
    operand.kind = Kind::function;
    operand.function = &function->second;
  }
}

}  // namespace gpumem::ptx

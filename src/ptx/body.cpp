// Reads a function's statements, and resolves their names and source lines.

#include <array>
#include <charconv>
#include <set>
#include <unordered_map>

#include "ptx/grammar.hpp"
#include "util/error.hpp"

namespace gpumem::ptx {
namespace {

using Kind = Operand::Kind;

constexpr size_t kLongestChain = 32;

bool is_toolkit_header(std::string_view path) {
  constexpr std::array kMarks{"-linux/include/",
                              "/usr/include/",
                              "/include/cccl/",
                              "/include/crt/",
                              "/include/cuda/",
                              "/include/cuda_",
                              "/include/cub/",
                              "/include/thrust/",
                              "/include/sm_",
                              "/include/device_",
                              "/include/cooperative_groups"};
  return std::ranges::any_of(kMarks, [&](const char* mark) { return path.contains(mark); });
}

// What one pair of braces declares.
struct Scope {
  struct Registers {
    uint64_t count = 0;
    Type type;
  };
  size_t parent = 0;
  std::unordered_map<std::string_view, Operand> names;
  std::map<std::string_view, Registers> numbered;  // "%r<12>": each gets its index when it is first used
};

class BodyParser {
 public:
  BodyParser(const Module& module, const Function& function) : module_(module), lexer_(*function.body) {
    for (const Variable& result : function.results) declare(result);
    for (const Variable& parameter : function.parameters) declare(parameter);
  }

  Body parse() {
    while (!lexer_.at(Token::Kind::end)) parse_item();
    for (size_t i = 0; i < body_.statements.size(); ++i) {
      Statement& statement = body_.statements[i];
      if (statement.guard) resolve(*statement.guard, scope_of_statement_[i]);
      for (Operand& operand : statement.operands) resolve(operand, scope_of_statement_[i]);
    }
    return std::move(body_);
  }

 private:
  using Location = std::array<uint64_t, 3>;  // file, line, column

  void parse_item() {
    if (lexer_.accept("{")) {
      scopes_.push_back({.parent = scope_});
      scope_ = scopes_.size() - 1;
    } else if (lexer_.accept("}")) {
      scope_ = scopes_[scope_].parent;
    } else if (lexer_.accept(".loc")) {
      parse_location();
    } else if (lexer_.accept(".pragma") || lexer_.accept(".callprototype") || lexer_.accept(".calltargets")) {
      lexer_.skip_to(";");
    } else if (lexer_.at(Token::Kind::directive)) {
      parse_declaration();
    } else if (!lexer_.accept(";")) {
      parse_statement();
    }
  }

  Location parse_place() { return {lexer_.integer(), lexer_.integer(INT32_MAX), lexer_.integer()}; }

  Place place_of(const Location& location) const {
    const auto file = module_.files.find(location[0]);
    return {file == module_.files.end() ? "" : std::string_view(file->second), static_cast<int>(location[1])};
  }

  // Triton names the callers only in a comment, innermost first: // standard.py:291:36 @[ kernels.py:50:20 ]
  SourcePosition callers_in(std::string_view comment) const {
    SourcePosition callers;
    for (size_t at = 0; (at = comment.find("@[ ", at)) != std::string_view::npos;) {
      const std::string_view caller = comment.substr(at += 3);
      Place place{caller.substr(0, caller.find(':'))};
      std::from_chars(caller.begin() + std::min(place.path.size() + 1, caller.size()), caller.end(),
                      place.line);
      for (const auto& [number, path] : module_.files) {
        if (("/" + path).ends_with("/" + std::string(place.path))) place.path = path;
      }
      callers.insert(callers.begin(), place);
    }
    return callers;
  }

  // nvcc names the nearest caller, whose own callers an earlier .loc has given.
  void parse_location() {
    const std::string_view line = lexer_.rest_of_line();
    const Location location = parse_place();
    SourcePosition position = callers_in(line);
    if (lexer_.accept(",")) {
      lexer_.skip_to("inlined_at");
      const Location caller = parse_place();
      position = positions_.try_emplace(caller, SourcePosition{place_of(caller)}).first->second;
    }
    // An instruction that the optimiser has merged from several loses its callers. It goes to the line at
    // hand.
    if (!position.empty()) inlined_files_.insert(location[0]);
    if (!own_file_) own_file_ = location[0];
    if (position.empty() && !source_.empty() && location[0] != own_file_ &&
        inlined_files_.contains(location[0]))
      position = {source_[0]};
    const Place place = place_of(location);
    if (position.empty() ||
        (place.line != 0 && !is_toolkit_header(place.path) && position.size() < kLongestChain))
      position.push_back(place);
    positions_[location] = position;
    if (position[0].line != 0) source_ = std::move(position);
  }

  void declare(const Variable& variable) {
    if (!variable.space) throw Unsupported("trace does not cover functions that take .reg parameters");
    scopes_[scope_].names[variable.name] = {.kind = Kind::variable, .variable = &variable};
  }

  Operand new_register(Type type) {
    body_.registers.push_back(type);
    return {.kind = Kind::reg, .index = static_cast<uint32_t>(body_.registers.size() - 1)};
  }

  void parse_declaration() {
    const Variable attributes = parse_attributes(lexer_);
    do {
      const Variable variable = parse_declarator(lexer_, attributes);
      const Type type = attributes.type.value_or(Type{});
      if (variable.space) {
        declare(body_.variables.emplace_back(variable));
      } else if (lexer_.accept("<")) {
        scopes_[scope_].numbered[variable.name] = {lexer_.integer(), type};
        lexer_.expect(">");
      } else {
        scopes_[scope_].names[variable.name] = new_register(type);
      }
    } while (lexer_.accept(","));
    if (attributes.space && lexer_.accept("=")) {
      body_.variables.back().initializer = lexer_.skip_to(";");
    } else {
      lexer_.expect(";");
    }
  }

  std::vector<Operand> parse_operands() {
    std::vector<Operand> operands;
    while (!lexer_.accept(";")) {
      if (!operands.empty() && !lexer_.accept(",")) lexer_.expected("',' or ';'");
      operands.push_back(parse_operand(lexer_));
    }
    return operands;
  }

  void parse_label(std::string_view name) {
    const auto next = static_cast<uint32_t>(body_.statements.size());
    scopes_[scope_].names[name] = lexer_.accept(".branchtargets")
                                      ? Operand{.kind = Kind::list, .items = parse_operands()}
                                      : Operand{.kind = Kind::label, .index = next};
  }

  void parse_statement() {
    Statement statement{.line = lexer_.peek().line, .source = source_};
    if (source_.empty() || source_[0].path.empty()) statement.source = {{"", statement.line}};
    if (lexer_.accept("@")) {
      const bool negated = lexer_.accept("!");
      statement.guard = {.negated = negated, .name = lexer_.expect(Token::Kind::name, "a predicate")};
    }
    statement.opcode = lexer_.expect(Token::Kind::name, "an instruction");
    if (lexer_.accept(":")) return parse_label(statement.opcode);
    while (lexer_.at(Token::Kind::directive)) statement.modifiers.push_back(lexer_.take().text.substr(1));
    statement.operands = parse_operands();
    body_.statements.push_back(std::move(statement));
    scope_of_statement_.push_back(scope_);
  }

  const Operand* find_in(Scope& scope, std::string_view name) {
    if (const auto found = scope.names.find(name); found != scope.names.end()) return &found->second;
    const std::string_view stem = name.substr(0, name.find_last_not_of("0123456789") + 1);
    const auto registers = scope.numbered.find(stem);
    uint64_t number = ~0ULL;
    std::from_chars(name.begin() + stem.size(), name.end(), number);
    if (registers == scope.numbered.end() || number >= registers->second.count) return nullptr;
    return &(scope.names[name] = new_register(registers->second.type));
  }

  void resolve_name(Operand& operand, size_t scope) {
    if (operand.kind != Kind::name) return;
    const Operand* declared = find_in(scopes_[scope], operand.name);
    while (declared == nullptr && scope != 0) {
      scope = scopes_[scope].parent;
      declared = find_in(scopes_[scope], operand.name);
    }
    if (declared == nullptr) return resolve_in_module(module_, operand);
    operand.kind = declared->kind;
    operand.index = declared->index;
    operand.variable = declared->variable;
    operand.items = declared->items;
  }

  void resolve(Operand& operand, size_t scope) {
    resolve_name(operand, scope);
    for (Operand& item : operand.items) {
      if (item.kind == Kind::list) resolve(item, scope);  // "[texture, {x}]"
      resolve_name(item, scope);
    }
  }

  const Module& module_;
  Lexer lexer_;
  Body body_;
  std::vector<Scope> scopes_{1};
  size_t scope_ = 0;
  std::vector<size_t> scope_of_statement_;
  std::map<Location, SourcePosition> positions_;
  std::optional<uint64_t> own_file_;  // that of the first .loc
  std::set<uint64_t> inlined_files_;
  SourcePosition source_;
};

}  // namespace

Body parse_body(const Module& module, const Function& function) {
  return BodyParser(module, function).parse();
}

}  // namespace gpumem::ptx

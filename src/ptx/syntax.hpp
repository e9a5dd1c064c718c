#pragma once

// A PTX module as data. Every string_view points into the module or its text.

#include <algorithm>
#include <deque>
#include <map>
#include <optional>
#include <vector>

#include "experiment/elements.hpp"
#include "ptx/lexer.hpp"

namespace gpumem::ptx {

enum class Space { generic, global, shared, local, constant, param };

// Untyped bits count as unsigned.
struct Type {
  DType element = DType::u32;
  uint32_t parts = 1;  // 2 for f16x2
  bool predicate = false;

  uint32_t bytes() const { return size_of(element) * parts; }
};

// Both take a modifier without its dot.
std::optional<Type> type_named(std::string_view name);
std::optional<Space> space_named(std::string_view name);

struct Variable {
  std::string_view name;
  std::optional<Space> space;  // none for a register
  std::optional<Type> type;
  uint64_t alignment = 1;
  uint64_t bytes = 0;
  bool external = false;
  Excerpt initializer;
};

// The system's part of shared memory, through which cooperative groups' tiles of several warps talk.
constexpr std::string_view kReservedShared = "%reserved_smem_offset_1";

struct Function {
  std::string_view name;
  std::vector<Variable> results, parameters;
  std::optional<Excerpt> body;
};

struct Module {
  std::deque<Variable> variables;  // in the order of their declarations
  std::map<std::string_view, const Variable*> variable_named;
  std::map<std::string_view, Function> functions;
  std::map<uint64_t, std::string> files;
};

// Brackets leave no mark: "[%r1+4]" is a register with a value of 4. "{a, b}", "(a, b)" and "a|b" are lists.
struct Operand {
  enum class Kind { name, reg, label, variable, function, integer, f32, f64, list };
  Kind kind = Kind::name;  // a name that nothing declares is a special register, or "_"
  bool negated = false;
  uint32_t index = 0;  // of a register; of the statement or block at a label
  uint64_t value = 0;  // a literal's bits, or the offset from anything else
  std::string_view name;
  const Variable* variable = nullptr;
  const Function* function = nullptr;
  std::vector<Operand> items;
};

// The bits of a literal as a value of `type`; none for any other operand.
std::optional<uint64_t> literal_bits(const Operand& operand, Type type);

// Calls `visit` on the operand, or on everything in it if it is a list.
template <class AnyOperand, class Visit>
void for_each_item(AnyOperand& operand, const Visit& visit) {
  if (operand.kind != Operand::Kind::list) visit(operand);
  for (auto& item : operand.items) for_each_item(item, visit);
}

struct Place {
  std::string_view path;  // empty without line information: `line` is then a line of the PTX
  int line = 0;

  auto operator<=>(const Place&) const = default;
};

// The line of the function itself, and then that of each call that was inlined there, but for the toolkit's
// own.
using SourcePosition = std::vector<Place>;

struct Statement {
  std::string_view opcode;
  std::vector<std::string_view> modifiers;  // without their dots
  std::vector<Operand> operands;
  std::optional<Operand> guard;
  int line = 0;  // of the PTX; zero for a statement that the tracer added
  SourcePosition source;

  bool has(std::string_view modifier) const { return std::ranges::contains(modifiers, modifier); }

  // What `read` makes of the first modifier that it knows.
  template <class T>
  std::optional<T> find(std::optional<T> (*read)(std::string_view)) const {
    for (const std::string_view modifier : modifiers) {
      if (const std::optional<T> found = read(modifier)) return found;
    }
    return std::nullopt;
  }
};

struct Body {
  std::vector<Statement> statements;
  std::vector<Type> registers;
  std::deque<Variable> variables;
};

// These throw InputError. A module's bodies and initializers stay text until a kernel needs them.
Module parse_module(std::string_view text);
Body parse_body(const Module& module, const Function& function);
std::vector<Operand> parse_initializer(const Module& module, const Variable& variable);

}  // namespace gpumem::ptx

#pragma once

// What a statement does, as far as the passes over a function need to know.

#include "ptx/syntax.hpp"

namespace gpumem::ptx {

bool is_one_of(const Statement& statement, std::initializer_list<std::string_view> opcodes);
bool has_float_type(const Statement& statement);
bool is_store(const Statement& statement);  // st, or a wmma that stores

// The first type that it names, which in a conversion is the result's.
Type type_of(const Statement& statement);

// The operand that it writes, or null.
const Operand* result_operand(const Statement& statement);

// Calls `visit` with the index of each register in the operand.
template <class Visit>
void for_each_register(const Operand& operand, const Visit& visit) {
  for_each_item(operand, [&](const Operand& item) {
    if (item.kind == Operand::Kind::reg) visit(item.index);
  });
}

// Calls `visit` with each register, name and literal that the statement reads, its guard aside.
template <class Visit>
void for_each_input(const Statement& statement, const Visit& visit) {
  const Operand* result = result_operand(statement);
  for (const Operand& operand : statement.operands) {
    if (&operand != result) for_each_item(operand, visit);
  }
}

// A generic address may lie in any space.
bool may_read(const Statement& statement, Space space);
bool may_write(const Statement& statement, Space space);

// Neither volatile nor ordered, so that the assembler may move it or join it with others.
bool is_plain_access(const Statement& statement);

// ptxas expands it into code with a call to a slow path.
bool hides_call(const Statement& statement);

// No access moves across it: a barrier, a wait, a call.
bool is_fence(const Statement& statement);

}  // namespace gpumem::ptx

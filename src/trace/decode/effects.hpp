#pragma once

// What a statement does, as far as the passes over a function need to know.

#include "trace/machine/program.hpp"

namespace gpumem::trace {

bool is_one_of(const ptx::Statement& statement, std::initializer_list<std::string_view> opcodes);
bool has_float_type(const ptx::Statement& statement);

// The operand that it writes, or null.
const ptx::Operand* result_operand(const ptx::Statement& statement);

DataFlow::Rule flow_rule(const ptx::Statement& statement);

// Calls `visit` with the index of each register in the operand.
template <class Visit>
void for_each_register(const ptx::Operand& operand, const Visit& visit) {
  for_each_item(operand, [&](const ptx::Operand& item) {
    if (item.kind == ptx::Operand::Kind::reg) visit(item.index);
  });
}

// A generic address may lie in any space.
bool may_read(const ptx::Statement& statement, ptx::Space space);
bool may_write(const ptx::Statement& statement, ptx::Space space);

// Neither volatile nor ordered, so that the assembler may move it or join it with others.
bool is_plain_access(const ptx::Statement& statement);

// ptxas expands it into code with a call to a slow path.
bool hides_call(const ptx::Statement& statement);

// No access moves across it: a barrier, a wait, a call.
bool is_fence(const ptx::Statement& statement);

}  // namespace gpumem::trace

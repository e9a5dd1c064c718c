#pragma once

#include "ptx/syntax.hpp"

namespace gpumem::trace {

using BasicBlock = std::vector<ptx::Statement>;

// Calls `visit` with the index of each label that the statement names.
template <class AnyStatement, class Visit>
void for_each_label(AnyStatement& statement, const Visit& visit) {
  for (auto& operand : statement.operands) {
    for_each_item(operand, [&](auto& item) {
      if (item.kind == ptx::Operand::Kind::label) visit(item.index);
    });
  }
}

bool transfers_control(const ptx::Statement& statement);

// A branch that is no instruction of the PTX.
ptx::Statement jump_to(uint32_t block, ptx::SourcePosition source);

// Cuts a function into basic blocks, in a topological order that keeps each loop in one piece. Running the
// lanes that are earliest in this order first makes a warp rejoin where the card does, wherever the compiler
// put the blocks. Each loop gets one jump back, at its end, so that no lane starts the next round early.
//
// Labels become indices of blocks. Blocks that nothing reaches are dropped.
std::vector<BasicBlock> order_blocks(std::vector<ptx::Statement> statements);

}  // namespace gpumem::trace

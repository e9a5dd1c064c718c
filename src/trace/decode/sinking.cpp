#include "trace/decode/sinking.hpp"

#include <set>

#include "ptx/effects.hpp"

namespace gpumem::trace {
namespace {

using ptx::Space;
using ptx::Statement;

bool is_jump(const Statement& statement) {
  return statement.opcode == "bra" && statement.operands.size() == 1 &&
         statement.operands[0].kind == ptx::Operand::Kind::label;
}

bool only_exits(const std::vector<BasicBlock>& blocks, uint32_t index) {
  while (!blocks[index].empty() && !blocks[index][0].guard) {
    const Statement& first = blocks[index][0];
    if (!is_jump(first)) return first.opcode == "ret" || first.opcode == "exit";
    if (first.operands[0].index <= index) break;
    index = first.operands[0].index;
  }
  return false;
}

// What stands between a load and the branch.
class Obstacles {
 public:
  void add(const Statement& statement) {
    if (statement.guard) mentioned_.insert(statement.guard->index);
    for (const ptx::Operand& operand : statement.operands) {
      for_each_register(operand, [&](uint32_t reg) { mentioned_.insert(reg); });
    }
    if (const ptx::Operand* result = result_operand(statement)) {
      for_each_register(*result, [&](uint32_t reg) { written_.insert(reg); });
    }
    for (const Space space : {Space::global, Space::shared, Space::local}) {
      if (may_write(statement, space)) changed_.insert(space);
    }
    fenced_ |= is_fence(statement);
  }

  bool let_pass(const Statement& load) const {
    if (load.opcode != "ld" || !is_plain_access(load) || load.guard || fenced_) return false;
    const Space space = load.find(ptx::space_named).value_or(Space::generic);
    bool passes =
        space != Space::generic && space != Space::param && (load.has("nc") || !changed_.contains(space));
    for_each_register(load.operands[0], [&](uint32_t reg) { passes &= !mentioned_.contains(reg); });
    for_each_register(load.operands[1], [&](uint32_t reg) { passes &= !written_.contains(reg); });
    return passes;
  }

 private:
  std::set<uint32_t> mentioned_, written_;
  std::set<Space> changed_;
  bool fenced_ = false;
};

void sink_in(std::vector<BasicBlock>& blocks, uint32_t index) {
  BasicBlock& block = blocks[index];
  auto branch = std::ranges::find_if(block, is_jump);
  if (branch == block.end() || !branch->guard) return;
  uint32_t exit = branch->operands[0].index;
  uint32_t onward = branch + 1 != block.end() ? block.back().operands[0].index : index + 1;
  if (!only_exits(blocks, exit)) {
    if (!only_exits(blocks, onward)) return;
    std::swap(exit, onward);
    branch->operands[0].index = exit;
    branch->guard->negated = !branch->guard->negated;
  }
  block.erase(branch + 1, block.end());

  Obstacles obstacles;
  auto end = block.end();  // of what stays above the branch
  for (auto statement = end; statement != block.begin();) {
    if (obstacles.let_pass(*--statement)) {
      std::rotate(statement, statement + 1, end--);
    } else {
      obstacles.add(*statement);
    }
  }
  if (onward != index + 1) block.push_back(jump_to(onward, block.back().source));
}

}  // namespace

void sink_loads_below_exits(std::vector<BasicBlock>& blocks) {
  uint32_t earliest_target = blocks.size();  // of this block and all after it
  for (uint32_t index = blocks.size(); index-- > 0;) {
    for (const Statement& statement : blocks[index]) {
      if (is_jump(statement)) earliest_target = std::min(earliest_target, statement.operands[0].index);
    }
    if (earliest_target > index) sink_in(blocks, index);
  }
}

}  // namespace gpumem::trace

#include "trace/decode/sums.hpp"

#include "ptx/effects.hpp"

namespace gpumem::trace {

using ptx::Operand;

void Sums::enter(uint32_t block) {
  block_ = block;
  if (dominance_.follows_loop_edge(block))
    std::erase_if(registers_, [&](const auto& entry) { return uses_[entry.first].writes > 1; });
}

Sum Sums::of(const Operand& operand) {
  const uint64_t offset = operand.value;
  if (operand.kind == Operand::Kind::integer) return {0, offset};
  if (const auto symbol = linkage_.find(operand)) return {0, symbol->address};
  if (operand.kind != Operand::Kind::reg) return unknown();
  const auto [entry, is_new] = registers_.try_emplace(operand.index);
  Known& known = entry->second;
  if (is_new || !dominance_.dominates(known.block, block_)) known = {unknown(), block_};
  return {known.sum.value, known.sum.offset + offset};
}

void Sums::pass(const ptx::Statement& statement) {
  const Operand* result = result_operand(statement);
  if (result == nullptr) return;
  const std::vector<Operand>& operands = statement.operands;
  std::optional<Sum> sum;
  if (statement.opcode == "mov" && operands.size() == 2) sum = of(operands[1]);
  if (statement.opcode == "add" && operands.size() == 3) {
    const Sum a = of(operands[1]);
    const Sum b = of(operands[2]);
    if (a.value == 0 || b.value == 0) sum = {a.value + b.value, a.offset + b.offset};
  }
  if (statement.guard || result->kind != Operand::Kind::reg) sum.reset();
  for_each_register(*result, [&](uint32_t reg) { registers_[reg] = {sum.value_or(unknown()), block_}; });
}

}  // namespace gpumem::trace

#include "ptx/taint.hpp"

#include <utility>

#include "ptx/effects.hpp"

namespace gpumem::ptx {

Taint::Taint(std::span<const std::vector<Statement>> blocks, size_t registers, Seed seed, const Rule& rule)
    : seed_(std::move(seed)), registers_(registers) {
  for (bool changed = true; std::exchange(changed, false);) {
    for (const std::vector<Statement>& block : blocks) {
      for (const Statement& statement : block) {
        const Operand* result = result_operand(statement);
        if (result == nullptr) continue;
        const Marks inputs = of_inputs(statement);
        size_t position = 0;
        for_each_item(*result, [&](const Operand& item) {
          const Marks marks = rule(statement, inputs, position++);
          if (item.kind != Operand::Kind::reg) return;
          changed |= (marks & ~registers_[item.index]) != 0;
          registers_[item.index] |= marks;
        });
      }
    }
  }
}

Taint::Marks Taint::of(const Operand& operand) const {
  Marks marks = 0;
  for_each_item(operand, [&](const Operand& item) {
    marks |= item.kind == Operand::Kind::reg ? registers_[item.index] : seed_(item);
  });
  return marks;
}

Taint::Marks Taint::of_inputs(const Statement& statement) const {
  Marks marks = 0;
  for_each_input(statement, [&](const Operand& input) { marks |= of(input); });
  return marks;
}

}  // namespace gpumem::ptx

#include "trace/decode/uses.hpp"

#include <ranges>

#include "ptx/effects.hpp"

namespace gpumem::trace {
namespace {

// The card can take either half of a register as a float, but for widening a bf16.
bool can_take_half_a_register(const ptx::Statement& statement) {
  if (statement.opcode == "cvt" && statement.has("bf16")) return false;
  return has_float_type(statement) || is_one_of(statement, {"mov", "st", "selp", "and", "or", "xor"});
}

// Backwards, so that a statement's result has been settled before its inputs.
void find_values_that_are_used(const LinkedFunction& function, std::vector<Uses>& uses) {
  for (const BasicBlock& block : std::views::reverse(function.blocks)) {
    for (const ptx::Statement& statement : std::views::reverse(block)) {
      const ptx::Operand* result = result_operand(statement);
      const bool passes_on = is_one_of(statement, {"and", "cvt", "mov"}) && result != nullptr &&
                             result->kind == ptx::Operand::Kind::reg && uses[result->index].writes == 1 &&
                             uses[result->index].is_only_compared;
      if (statement.opcode == "setp" || passes_on) continue;
      for_each_input(statement, [&](const ptx::Operand& input) {
        if (input.kind == ptx::Operand::Kind::reg) uses[input.index].is_only_compared = false;
      });
    }
  }
}

}  // namespace

std::vector<Uses> uses_of_registers(const LinkedFunction& function) {
  std::vector<Uses> uses;
  uses.reserve(function.body.registers.size());
  for (const ptx::Type type : function.body.registers) uses.push_back({.stays_narrow = type.bytes() == 2});
  for (const BasicBlock& block : function.blocks) {
    for (const ptx::Statement& statement : block) {
      const ptx::Operand* result = result_operand(statement);
      for (const ptx::Operand& operand : statement.operands) {
        for_each_register(operand, [&](uint32_t reg) {
          Uses& found = uses[reg];
          if (&operand == result) {
            ++found.writes;
          } else {
            ++found.reads;
            found.stays_narrow = found.stays_narrow && can_take_half_a_register(statement);
          }
        });
      }
    }
  }
  find_values_that_are_used(function, uses);
  return uses;
}

}  // namespace gpumem::trace

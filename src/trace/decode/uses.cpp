#include "trace/decode/uses.hpp"

#include "ptx/effects.hpp"

namespace gpumem::trace {
namespace {

// The card can take either half of a register as a float, but for widening a bf16.
bool can_take_half_a_register(const ptx::Statement& statement) {
  if (statement.opcode == "cvt" && statement.has("bf16")) return false;
  return has_float_type(statement) || is_one_of(statement, {"mov", "st", "selp", "and", "or", "xor"});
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
            found.is_read = true;
            found.stays_narrow = found.stays_narrow && can_take_half_a_register(statement);
          }
        });
      }
    }
  }
  return uses;
}

}  // namespace gpumem::trace

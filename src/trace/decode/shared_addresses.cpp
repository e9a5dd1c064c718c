#include "trace/decode/shared_addresses.hpp"

#include "ptx/effects.hpp"
#include "ptx/taint.hpp"

namespace gpumem::trace {
namespace {

using ptx::Operand;
using ptx::Statement;
using Marks = ptx::Taint::Marks;

constexpr Marks kShared = 1;
constexpr Marks kGeneric = 2;  // whose low 32 bits are the shared address

bool accesses_memory(const Statement& statement) {
  return is_one_of(
      statement, {"ld", "st", "ldmatrix", "stmatrix", "atom", "red", "wmma", "mbarrier", "cp", "tensormap"});
}

bool is_literal_within(const Operand& operand, uint64_t bits) {
  return operand.kind == Operand::Kind::integer && (operand.value & ~bits) == 0;
}

bool tests_alignment(const Statement& statement) {
  return statement.opcode == "and" && is_literal_within(statement.operands.back(), kSharedStartOnCard - 1);
}

Marks marks_of_result(const Statement& statement, Marks inputs, size_t /*item*/) {
  if (statement.opcode == "cvta" && statement.find(ptx::space_named) == Space::shared)
    return statement.has("to") ? kShared : kGeneric;
  if (accesses_memory(statement) || is_one_of(statement, {"setp", "isspacep", "getctarank"}) ||
      tests_alignment(statement))
    return 0;
  const bool narrows = statement.opcode == "cvt" && type_of(statement).bytes() < 8;
  return narrows && inputs != 0 ? kShared : inputs;
}

bool inspects(const Statement& statement, const ptx::Taint& addresses) {
  const auto is_address = [&](size_t i) {
    return i < statement.operands.size() && (addresses.of(statement.operands[i]) & kShared) != 0;
  };
  if ((addresses.of_inputs(statement) & kShared) == 0) return false;
  if (statement.opcode == "st") return is_address(1);
  if (statement.opcode == "setp") return is_address(1) != is_address(2);
  if (statement.opcode == "cvt") return type_of(statement).bytes() < 4 || has_float_type(statement);
  if (statement.opcode == "mad") return is_address(1) || is_address(2);
  if (statement.opcode == "mov") return !statement.operands[0].items.empty();
  if (statement.opcode == "and") {
    const Operand& mask = statement.operands.back();
    const bool only_aligns =
        mask.kind == Operand::Kind::integer && static_cast<uint32_t>(~mask.value) < kSharedWindow;
    return !only_aligns && !tests_alignment(statement);
  }
  return !accesses_memory(statement) &&
         !is_one_of(statement, {"add", "sub", "xor", "or", "selp", "cvta", "mapa", "getctarank"});
}

}  // namespace

bool inspects_shared_addresses(const LinkedFunction& function) {
  const auto seed = [](const Operand& operand) {
    return operand.variable != nullptr && operand.variable->space == Space::shared ? kShared : 0;
  };
  const ptx::Taint addresses(function.blocks, function.body.registers.size(), seed, marks_of_result);
  return std::ranges::any_of(function.blocks, [&](const BasicBlock& block) {
    return std::ranges::any_of(block,
                               [&](const Statement& statement) { return inspects(statement, addresses); });
  });
}

}  // namespace gpumem::trace

#include "trace/decode/variation.hpp"

#include "ptx/effects.hpp"

namespace gpumem::trace {

ptx::Taint variation_in(const LinkedFunction& function, bool is_kernel) {
  using Marks = ptx::Taint::Marks;
  const auto seed = [](const ptx::Operand& operand) -> Marks {
    const std::string_view name = operand.name;
    if (operand.kind != ptx::Operand::Kind::name || !name.starts_with('%') || name.starts_with("%n") ||
        name.starts_with("%envreg"))
      return 0;
    return name.starts_with("%ctaid") || name.starts_with("%cluster") || name == "%smid" ? kVariesByBlock
                                                                                         : kVariesByLane;
  };
  // Any other parameter is one that a call passes or returns.
  const auto loads_argument = [&](const ptx::Statement& statement) {
    return is_kernel && !statement.operands.empty() &&
           std::ranges::any_of(function.syntax->parameters, [&](const ptx::Variable& parameter) {
             return statement.operands.back().variable == &parameter;
           });
  };
  const auto rule = [&](const ptx::Statement& statement, Marks inputs, size_t /*item*/) -> Marks {
    const bool is_private =
        may_read(statement, Space::local) || (statement.has("param") && !loads_argument(statement));
    if (is_private ||
        is_one_of(statement, {"atom", "shfl", "match", "elect", "ldmatrix", "movmatrix", "wmma", "wgmma"}))
      return inputs | kVariesByLane;
    return may_read(statement, Space::shared) ? inputs | kVariesByBlock : inputs;
  };
  return {function.blocks, function.body.registers.size(), seed, rule};
}

}  // namespace gpumem::trace

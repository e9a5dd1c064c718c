#pragma once

// Taint analysis: marks on some values spread to every register that is computed from them. It ignores the
// order of statements, so a register has the marks of all that is ever assigned to it.

#include <functional>
#include <span>

#include "ptx/syntax.hpp"

namespace gpumem::ptx {

class Taint {
 public:
  using Marks = uint64_t;

  // The marks of an operand that is no register: a variable, a special register or a literal.
  using Seed = std::function<Marks(const Operand&)>;

  // The marks of a statement's `item`th result, given those of all its inputs.
  using Rule = std::function<Marks(const Statement&, Marks inputs, size_t item)>;

  Taint(std::span<const std::vector<Statement>> blocks, size_t registers, Seed seed, const Rule& rule);

  Marks of(const Operand& operand) const;
  Marks of_inputs(const Statement& statement) const;

 private:
  Seed seed_;
  std::vector<Marks> registers_;
};

}  // namespace gpumem::ptx

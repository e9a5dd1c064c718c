#pragma once

// Finds which addresses are a constant apart, on a walk through a function in the order of its blocks.

#include <unordered_map>

#include "trace/decode/dominance.hpp"
#include "trace/decode/uses.hpp"

namespace gpumem::trace {

// A value that cannot be seen into, plus a constant. Value 0 is zero.
struct Sum {
  uint64_t value = 0;
  uint64_t offset = 0;
};

class Sums {
 public:
  Sums(const Linkage& linkage, const Dominance& dominance, const std::vector<Uses>& uses)
      : linkage_(linkage), dominance_(dominance), uses_(uses) {}

  void enter(uint32_t block);
  void pass(const ptx::Statement& statement);

  // At the point that the walk has reached.
  Sum of(const ptx::Operand& operand);

 private:
  struct Known {
    Sum sum;
    uint32_t block = 0;  // it holds where this one dominates
  };

  Sum unknown() { return {++values_}; }

  const Linkage& linkage_;
  const Dominance& dominance_;
  const std::vector<Uses>& uses_;
  std::unordered_map<uint32_t, Known> registers_;
  uint32_t block_ = 0;
  uint64_t values_ = 0;
};

}  // namespace gpumem::trace

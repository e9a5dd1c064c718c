#pragma once

// What an assembler can prove about the low bits of addresses, and so about their alignment.

#include "trace/decode/linkage.hpp"

namespace gpumem::trace {

// A value of which the lowest `count` bits are known.
struct LowBits {
  int count = 0;
  uint32_t value = 0;

  bool operator==(const LowBits&) const = default;
};

class LowBitsAnalysis {
 public:
  LowBitsAnalysis(const LinkedFunction& function, const Linkage& linkage);

  // Holds wherever the operand is read.
  LowBits of(const ptx::Operand& operand) const { return so_far(operand).value_or(LowBits{}); }

 private:
  std::optional<LowBits> so_far(const ptx::Operand& operand) const;
  std::optional<LowBits> result_of(const ptx::Statement& statement) const;

  const Linkage& linkage_;
  std::vector<std::optional<LowBits>> registers_;  // none until a definition has been seen
};

}  // namespace gpumem::trace

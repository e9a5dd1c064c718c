#pragma once

#include "trace/machine/tensor_descriptor.hpp"
#include "trace/ops/access.hpp"

namespace gpumem::trace {

// The "[map, {x, y}]" of a tensor copy.
class BoxOperand {
 public:
  BoxOperand(Decoder& d, size_t operand);

  // Throws Defect for a map or a corner that a card would fault on.
  std::pair<TensorDescriptor, std::vector<TensorDescriptor::Row>> read(Warp& warp, int lane) const;

 private:
  Access map_;
  std::vector<Reg> corner_;
};

}  // namespace gpumem::trace

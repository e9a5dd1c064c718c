#pragma once

#include "trace/ops/opcodes.hpp"

namespace gpumem::trace {

// Takes two values of `type`, with zeros above them.
using Combine = uint64_t (*)(Type type, uint64_t a, uint64_t b);

// The operation of an atomic or of a warp's reduction: .add, .min, .xor and so on.
Combine take_combination(Decoder& d, Type type);

}  // namespace gpumem::trace

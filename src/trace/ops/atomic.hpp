#pragma once

#include "trace/ops/opcodes.hpp"

namespace gpumem::trace {

// Takes two values of `type`, with zeros above them.
using Combine = uint64_t (*)(Type type, uint64_t a, uint64_t b);

// The operation of an atomic or of a warp's reduction: .add, .min, .xor and so on.
Combine take_combination(Decoder& d, Type type);

// The same operation for floats, whether or not it has been taken. Null if there is none.
Combine float_combination(const Decoder& d);

}  // namespace gpumem::trace

#pragma once

// The instructions that the parser of an Expression writes and its evaluation runs.

#include "util/expression.hpp"

namespace gpumem {

// clang-format off
enum class Expression::Code : uint8_t {
  constant, real_constant, variable, jump, jump_if_zero,
  multiply, divide, remainder, add, subtract, shift_left, shift_right, less, less_equal, greater,
  greater_equal, equal, not_equal, bit_and, bit_xor, bit_or, min, max, sqrt,
};
// clang-format on

}  // namespace gpumem

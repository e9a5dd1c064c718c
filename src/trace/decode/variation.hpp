#pragma once

// Finds the values that a compiler can prove to be the same in every lane of a warp, or in the whole grid.

#include "ptx/taint.hpp"
#include "trace/decode/linkage.hpp"

namespace gpumem::trace {

constexpr ptx::Taint::Marks kVariesByLane = 1;
constexpr ptx::Taint::Marks kVariesByBlock = 2;

ptx::Taint variation_in(const LinkedFunction& function, bool is_kernel);

}  // namespace gpumem::trace

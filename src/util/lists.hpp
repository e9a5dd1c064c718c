// The two views that are nearly always wanted as a vector.
#pragma once

#include <ranges>
#include <vector>

namespace gpumem {

// What `projection` gives for each element: each_of(buffers, &Buffer::name).
auto each_of(const std::ranges::range auto& range, const auto& projection) {
  return std::views::transform(range, projection) | std::ranges::to<std::vector>();
}

// Copies of the elements that are wanted.
auto those_of(const std::ranges::range auto& range, const auto& is_wanted) {
  return std::views::filter(range, is_wanted) | std::ranges::to<std::vector>();
}

}  // namespace gpumem

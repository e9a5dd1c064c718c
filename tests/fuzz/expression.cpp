#include "util/expression.hpp"

#include <array>

#include "harness.hpp"

void gpumem::fuzz::exercise(const std::string& input) {
  const Expression expression(input, {"lane", "n"});
  for (const int64_t value : {int64_t{0}, int64_t{-1}, int64_t{31}, INT64_MAX, INT64_MIN})
    allowing_refusal([&] { expression.evaluate(std::array{value, ~value}); });
}

#pragma once

#include <vector>

#include "compare/rules.hpp"

namespace gpumem::compare {

// A card with every row of `cards`, each with the best status that half of them reach and their median
// figures, or better ones where the median itself is slow. Rows that fewer than half have are not required.
// Throws InputError if the cards are not alike.
Card median_card(const std::vector<const Card*>& cards, const Rules& rules);

}  // namespace gpumem::compare

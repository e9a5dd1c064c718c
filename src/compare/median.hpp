#pragma once

#include <vector>

#include "compare/rules.hpp"

namespace gpumem::compare {

// A card that has the rows which at least half of `cards` have, each with the best status that half of them
// reach and their median figures. Throws InputError if the cards are not alike.
Card median_card(const std::vector<const Card*>& cards, const Rules& rules);

}  // namespace gpumem::compare

#pragma once

// --measure: runs predicted requests on the card, and fills in what they took. Nothing is compiled.

#include "model/explanation.hpp"
#include "model/layout_search.hpp"

namespace gpumem::cli {

void measure(model::Explanation& answer, const std::optional<std::string>& device);

// Each access's worst request, before and after.
void measure(model::LayoutRanking& ranking, const std::optional<std::string>& device);

}  // namespace gpumem::cli

#pragma once

// The answers of `explain` and `layout`. A measured figure is shown wherever one has been filled in.

#include <string>

#include "model/explanation.hpp"
#include "model/layout_search.hpp"
#include "util/style.hpp"

namespace gpumem::report {

std::string to_text(const model::Explanation& answer, const Style& style);
std::string to_json(const model::Explanation& answer);

std::string to_text(const model::Tile& tile, const model::LayoutRanking& ranking, const Style& style);
std::string to_json(const model::Tile& tile, const model::LayoutRanking& ranking);

// What the predictions for an architecture rest on.
std::string basis_of(model::Arch arch);

}  // namespace gpumem::report

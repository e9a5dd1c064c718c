#pragma once

#include <optional>
#include <vector>

#include "model/layout.hpp"
#include "model/tile.hpp"

namespace gpumem::model {

struct AccessCost {
  Cost total;     // over all of its requests
  Request worst;  // the first with the most excess
  Cost worst_cost;
  std::optional<double> measured_cycles;  // of `worst`; for whoever runs it on a card to fill in
};

struct RatedLayout {
  Layout layout;
  uint64_t bytes = 0;
  int excess = 0;                    // wavefronts, over all requests of all accesses
  std::vector<AccessCost> accesses;  // in the tile's order
};

struct LayoutRanking {
  // Plain row-major. Absent where that would misalign a vector.
  std::optional<RatedLayout> before;

  // The best of each kind, unless a simpler kind does as well, by excess and then bytes. Never empty.
  std::vector<RatedLayout> layouts;

  size_t tried = 0;
};

// Every layout is one-to-one, and keeps each access's vectors contiguous and aligned.
LayoutRanking rank_layouts(const Tile& tile);

}  // namespace gpumem::model

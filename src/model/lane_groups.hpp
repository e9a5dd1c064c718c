#pragma once

// Which lanes shared memory serves together. This is all that sets one architecture apart from another.

#include <algorithm>
#include <span>

#include "model/request.hpp"

namespace gpumem::model {

struct LaneGroups {
  std::array<LaneMask, 8> lanes{};
  int count = 0;
  int banks = 32;
  int instructions = 1;  // each moves an equal part of every lane's bytes
  int partner = 0;       // 1 or 2 where groups are doubled because each lane reads what lane^partner reads

  std::span<const LaneMask> each() const { return std::span(lanes).first(count); }

  // Lanes are aligned, so two of them meet in all of their banks or in none. A slot is those banks.
  int slot_bytes(int width) const { return std::max(kWordBytes, width / instructions); }
  int slots(int width) const { return banks * kWordBytes / slot_bytes(width); }
};

// Throws InputError where the grouping is not known.
LaneGroups lane_groups_of(const Request& request, Arch arch);

}  // namespace gpumem::model

#pragma once

// Where each lane of a request lands: the detail behind cost_of(), for people to look at.

#include <string>
#include <vector>

#include "model/request.hpp"

namespace gpumem::model {

// Equal parts of the banks or of a sector, in address order, and the lanes that touch each.
using Cells = std::vector<LaneMask>;

struct ServedGroup {
  LaneMask lanes = 0;             // the active ones
  std::vector<Cells> wavefronts;  // of one instruction; a cell is a slot of LaneGroups
};

// A sector, or a row of the banks.
struct MemoryRow {
  uint64_t first_byte = 0;
  int used_bytes = 0;
  Cells cells;
};

// The groups that hold an active lane.
std::vector<ServedGroup> map_banks(const Request& request, Arch arch);

// Those that the request touches, in address order. In local memory, addresses are those of the warp's
// interleaved frames.
std::vector<MemoryRow> map_rows(const Request& request, int row_bytes);

// "0-3,20-23"
std::string format_lanes(LaneMask lanes);

}  // namespace gpumem::model

#include "model/lane_map.hpp"

#include <fmt/format.h>

#include <map>

#include "model/lane_groups.hpp"
#include "util/text.hpp"

namespace gpumem::model {

std::vector<ServedGroup> map_banks(const Request& request, Arch arch) {
  const LaneGroups groups = lane_groups_of(request, arch);
  const int slots = groups.slots(request.width);
  std::vector<ServedGroup> served;
  for (const LaneMask group : groups.each()) {
    if ((group & request.active) == 0) continue;
    ServedGroup& current = served.emplace_back(ServedGroup{.lanes = group & request.active});
    std::map<uint64_t, size_t> wavefront_of_unit;
    std::vector<size_t> depth(slots);
    for_each_lane(current.lanes, [&](int lane) {
      const uint64_t unit = request.address[lane] / groups.slot_bytes(request.width);
      const size_t slot = unit % slots;
      const auto [entry, is_new] =
          wavefront_of_unit.try_emplace(serves_lanes_apart(request.op) ? lane : unit, depth[slot]);
      if (is_new && ++depth[slot] > current.wavefronts.size()) current.wavefronts.emplace_back(slots);
      current.wavefronts[entry->second][slot] |= LaneMask{1} << lane;
    });
  }
  return served;
}

std::vector<MemoryRow> map_rows(const Request& request, int row_bytes) {
  const bool local = request.space == Space::local;
  std::map<uint64_t, LaneMask> lanes_of_byte;
  for_each_lane(request.active, [&](int lane) {
    for (uint64_t byte = request.address[lane]; byte < request.address[lane] + request.width; ++byte) {
      const uint64_t word = byte / kWordBytes * warp_size(Arch::nvidia) + lane;
      lanes_of_byte[local ? word * kWordBytes + byte % kWordBytes : byte] |= LaneMask{1} << lane;
    }
  });

  const int cell_bytes = local ? kWordBytes : std::max(kWordBytes, request.width);
  std::vector<MemoryRow> rows;
  for (const auto& [byte, lanes] : lanes_of_byte) {
    const uint64_t first_byte = byte - byte % row_bytes;
    if (rows.empty() || rows.back().first_byte != first_byte) {
      rows.push_back({.first_byte = first_byte, .cells = Cells(row_bytes / cell_bytes)});
    }
    ++rows.back().used_bytes;
    rows.back().cells[byte % row_bytes / cell_bytes] |= lanes;
  }
  return rows;
}

std::string format_lanes(LaneMask lanes) {
  std::vector<std::string> runs;
  for_each_lane(lanes & ~(lanes << 1), [&](int first) {
    const int last = first + std::countr_one(lanes >> first) - 1;
    runs.push_back(first == last ? fmt::to_string(first) : fmt::format("{}-{}", first, last));
  });
  return join(runs, ",");
}

}  // namespace gpumem::model

#include "model/lane_map.hpp"

#include <fmt/format.h>

#include <map>

#include "util/text.hpp"
#include "model/lane_groups.hpp"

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
      const auto [entry, is_new] = wavefront_of_unit.try_emplace(unit, depth[slot]);
      if (is_new && ++depth[slot] > current.wavefronts.size()) current.wavefronts.emplace_back(slots);
      current.wavefronts[entry->second][slot] |= LaneMask{1} << lane;
    });
  }
  return served;
}

std::vector<Sector> map_sectors(const Request& request) {
  const bool local = request.space == Space::local;
  std::map<uint64_t, LaneMask> lanes_of_byte;
  for_each_lane(request.active, [&](int lane) {
    for (uint64_t byte = request.address[lane]; byte < request.address[lane] + request.width; ++byte) {
      const uint64_t word = byte / kWordBytes * warp_size(Arch::nvidia) + lane;
      lanes_of_byte[local ? word * kWordBytes + byte % kWordBytes : byte] |= LaneMask{1} << lane;
    }
  });

  const int cell_bytes = local ? kWordBytes : std::max(kWordBytes, request.width);
  std::vector<Sector> sectors;
  for (const auto& [byte, lanes] : lanes_of_byte) {
    const uint64_t first_byte = byte - byte % kSectorBytes;
    if (sectors.empty() || sectors.back().first_byte != first_byte) {
      sectors.push_back({.first_byte = first_byte, .cells = Cells(kSectorBytes / cell_bytes)});
    }
    ++sectors.back().used_bytes;
    sectors.back().cells[byte % kSectorBytes / cell_bytes] |= lanes;
  }
  return sectors;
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

// The tracer asks for millions of costs a second, so nothing here allocates, and common patterns take one
// pass.

#include <fmt/format.h>

#include "model/bypass.hpp"
#include "model/lane_groups.hpp"
#include "model/request.hpp"
#include "util/error.hpp"
#include "util/units.hpp"

namespace gpumem::model {
namespace {

struct Tally {
  int distinct = 0;
  int fullest_bin = 0;
};

// Cuts memory into units, deals them round `bins` bins, and counts the distinct ones that `lanes` touch.
// Both sizes are powers of two.
Tally tally(const Request& request, LaneMask lanes, unsigned unit_bytes, unsigned bins) {
  const int shift = std::countr_zero(unit_bytes);
  const auto unit_of = [&](int lane) { return request.address[lane] >> shift; };
  std::array<uint8_t, kMaxLanes> depth{};  // by bin
  std::array<LaneMask, kMaxLanes> owners;  // by bin: one lane for each distinct unit; unset at depth 0
  uint64_t highest = 0;
  Tally result;
  for_each_lane(lanes, [&](int lane) {
    const uint64_t unit = unit_of(lane);
    const uint64_t bin = unit & (bins - 1);
    const LaneMask earlier = depth[bin] == 0 ? 0 : owners[bin];
    for (LaneMask rest = unit > highest ? 0 : earlier; rest != 0; rest &= rest - 1) {
      if (unit_of(std::countr_zero(rest)) == unit) return;
    }
    highest = std::max(highest, unit);
    owners[bin] = earlier | LaneMask{1} << lane;
    ++result.distinct;
    result.fullest_bin = std::max<int>(result.fullest_bin, ++depth[bin]);
  });
  return result;
}

int distinct_units(const Request& request, LaneMask lanes, int unit_bytes) {
  return tally(request, lanes, unit_bytes, kMaxLanes).distinct;
}

// Most requests put no two lanes of a group in one slot, which is cheaper to see than a tally.
int wavefronts_of(const Request& request, LaneMask lanes, unsigned slot_bytes, unsigned slots) {
  const int shift = std::countr_zero(slot_bytes);
  uint64_t taken = 0;
  for (LaneMask rest = lanes; rest != 0; rest &= rest - 1) {
    const uint64_t slot = uint64_t{1} << (request.address[std::countr_zero(rest)] >> shift & (slots - 1));
    if ((taken & slot) != 0) return tally(request, lanes, slot_bytes, slots).fullest_bin;
    taken |= slot;
  }
  return 1;
}

// For requests in which lanes on one address take turns too.
int most_lanes_in_a_slot(const Request& request, LaneMask lanes, unsigned slot_bytes, unsigned slots) {
  std::array<uint8_t, kMaxLanes> depth{};
  for_each_lane(lanes, [&](int lane) { ++depth[request.address[lane] / slot_bytes % slots]; });
  return std::ranges::max(depth);
}

Cost shared_cost(const Request& request, Arch arch) {
  const LaneGroups groups = lane_groups_of(request, arch);
  const int slot_bytes = groups.slot_bytes(request.width);
  const int slots = groups.slots(request.width);
  const int passes = request.op == Op::compare_and_swap ? 2 : groups.instructions;
  Cost cost;
  for (const LaneMask group : groups.each()) {
    if ((group & request.active) == 0) continue;
    // A second instruction meets the same conflicts as the first, a few banks along.
    cost.count += passes * (serves_lanes_apart(request.op) ? most_lanes_in_a_slot : wavefronts_of)(
                               request, group & request.active, slot_bytes, slots);
    cost.ideal += passes;
  }
  // An empty group takes a cycle too. On NVIDIA that cycle hides behind other groups' conflicts.
  const int turns = groups.instructions * groups.count;
  cost.cycles = arch == Arch::nvidia ? std::max(cost.count, turns) : turns + cost.excess();
  if (is_copy(request.op) && cost.cycles < 4)
    ++cost.cycles;  // the read of L1 hides behind longer writes only
  return cost;
}

int packed_sectors(int values, int width) { return divide_up(values * width, kSectorBytes); }

Cost global_cost(const Request& request, LaneMask active) {
  // Where addresses never descend, each change from one lane to the next is something new.
  uint64_t previous = request.address[std::countr_zero(active)];
  bool ascending = true;
  int sectors = 1;
  int values = 1;
  for_each_lane(active, [&](int lane) {
    const uint64_t address = request.address[lane];
    ascending &= address >= previous;
    sectors += (address ^ previous) >= kSectorBytes;
    values += address != previous;
    previous = address;
  });
  if (!ascending) {
    sectors = distinct_units(request, active, kSectorBytes);
    values = distinct_units(request, active, request.width);
  }
  return {.count = sectors, .ideal = packed_sectors(values, request.width)};
}

// Frames are interleaved word by word, so a sector holds the same word of eight neighbouring lanes.
Cost local_cost(const Request& request, LaneMask active) {
  constexpr int kLanesInSector = kSectorBytes / kWordBytes;
  const int unit_bytes = std::max(kWordBytes, request.width);
  Cost cost{.ideal = packed_sectors(std::popcount(active), request.width)};
  for (int first = 0; first < warp_size(Arch::nvidia); first += kLanesInSector) {
    const LaneMask neighbours = active & first_lanes(kLanesInSector) << first;
    cost.count += distinct_units(request, neighbours, unit_bytes) * (unit_bytes / kWordBytes);
  }
  return cost;
}

// Lanes on one address go to L2 one after another, each time with whatever else their sector still has.
Cost global_atomic_cost(const Request& request, LaneMask active) {
  Cost cost{.ideal = packed_sectors(distinct_units(request, active, request.width), request.width)};
  while (active != 0) {
    const uint64_t sector = request.address[std::countr_zero(active)] / kSectorBytes;
    LaneMask in_sector = 0;
    for_each_lane(active, [&](int lane) {
      in_sector |= LaneMask{request.address[lane] / kSectorBytes == sector} << lane;
    });
    cost.count += most_lanes_in_a_slot(request, in_sector, request.width, kSectorBytes / request.width);
    active &= ~in_sector;
  }
  return cost;
}

// The constant cache gives one word of one address every other cycle.
Cost constant_cost(const Request& request, LaneMask active) {
  const int words = std::max(1, request.width / kWordBytes);
  const int reads = words * distinct_units(request, active, request.width);
  return {.count = reads, .ideal = words, .cycles = 2 * reads};
}

// A fetch goes to L1 eight lanes at a time, or four if they are wide.
Cost texture_cost(const Request& request, LaneMask active) {
  const int size = request.width == kWidestLane ? 4 : 8;
  Cost cost;
  for (int first = 0; first < warp_size(Arch::nvidia); first += size) {
    const LaneMask group = active & first_lanes(size) << first;
    if (group == 0) continue;
    const Cost part = global_cost(request, group);
    cost.count += part.count, cost.ideal += part.ideal;
  }
  return cost;
}

}  // namespace

Cost cost_of(const Request& request, Arch arch) {
  const LaneMask active = request.active & first_lanes(warp_size(arch));
  if (active == 0) return {};
  if (arch == Arch::nvidia && bypasses_l1(request.op, request.width)) return bypassing_copy_cost(request);
  if (request.space == Space::shared) return shared_cost(request, arch);
  if (arch != Arch::nvidia) {
    throw InputError(
        fmt::format("the rule for {} memory on {} is not known: AMD's model covers shared memory",
                    name_of(request.space), name_of(arch)));
  }
  switch (request.space) {
    case Space::local: return local_cost(request, active);
    case Space::constant: return constant_cost(request, active);
    case Space::texture: return texture_cost(request, active);
    default:
      return is_atomic(request.op) ? global_atomic_cost(request, active) : global_cost(request, active);
  }
}

}  // namespace gpumem::model

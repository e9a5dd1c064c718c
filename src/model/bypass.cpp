// A line and a row of the banks both have eight slots of 16 bytes. One wavefront moves slots of one line into
// one row, all permuted by the same XOR, except that each sector has its own choice of the row's half. The
// sectors in a wavefront must all give the same slots: the first, the second or both.

#include "model/bypass.hpp"

#include <algorithm>

#include "util/units.hpp"

namespace gpumem::model {
namespace {

constexpr uint64_t kSlots = 8;
constexpr uint64_t kSectors = 4;

struct Route {
  uint64_t line, row, permutation;

  bool operator==(const Route&) const = default;
};

// By sector and half of the row: a bit for each of the sector's two slots.
using Cargo = std::array<std::array<uint8_t, 2>, kSectors>;

int wavefronts_of(const Cargo& cargo) {
  std::array<int, 4> by_slots{};
  for (const auto [low, high] : cargo) {
    by_slots[low] = std::max(by_slots[low], 1);
    by_slots[high] = std::max(by_slots[high], high == low ? 2 : 1);
  }
  return by_slots[1] + by_slots[2] + by_slots[3];
}

int wavefronts_of(const Request& from, const Request& to) {
  std::array<std::pair<Route, Cargo>, warp_size(Arch::nvidia)> routes;
  auto* end = routes.begin();
  for_each_lane(from.active, [&](int lane) {
    const uint64_t source = from.address[lane] / kWidestLane;
    const uint64_t target = to.address[lane] / kWidestLane;
    const uint64_t permutation = (source ^ target) % kSlots;
    const Route route{source / kSlots, target / kSlots, permutation % 4};
    auto* found = std::ranges::find(routes.begin(), end, route, &std::pair<Route, Cargo>::first);
    if (found == end) *end++ = {route, {}};
    found->second[source / 2 % kSectors][permutation / 4] |= 1U << source % 2;
  });
  int count = 0;
  std::for_each(routes.begin(), end, [&](const auto& route) { count += wavefronts_of(route.second); });
  return count;
}

}  // namespace

Cost bypassing_copy_cost(const Request& global, const Request& shared) {
  const int count = wavefronts_of(global, shared);
  if (count * kSlots == static_cast<uint64_t>(std::popcount(global.active)))
    return {count, count};  // all are full
  // Lanes on one bank cost time even where a scattered source has already cost a wavefront for each.
  const int fewest = static_cast<int>(divide_up(std::popcount(global.active), kSlots));
  const int without_conflicts = std::max(fewest, count - cost_of(shared).excess());
  return {.count = count, .ideal = std::min({count, without_conflicts, wavefronts_of(global, global)})};
}

}  // namespace gpumem::model

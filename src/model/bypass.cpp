// A line and a row of the banks both have eight slots of 16 bytes. One wavefront moves slots of one line into
// one row, all permuted by the same XOR, except that each sector has its own choice of the row's half. The
// sectors in a wavefront must all give the same slots: the first, the second or both.

#include "model/bypass.hpp"

#include <algorithm>
#include <span>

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

int wavefronts_of(const Request& copy, std::span<const uint64_t> targets) {
  std::array<std::pair<Route, Cargo>, warp_size(Arch::nvidia)> routes;
  auto* end = routes.begin();
  for_each_lane(copy.active, [&](int lane) {
    const uint64_t source = copy.source[lane] / kWidestLane;
    const uint64_t target = targets[lane] / kWidestLane;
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

Cost bypassing_copy_cost(const Request& copy) {
  const int count = wavefronts_of(copy, copy.address);
  if (count * kSlots == static_cast<uint64_t>(std::popcount(copy.active)))
    return {count, count};  // all are full
  // Lanes on one bank cost time even where a scattered source has already cost a wavefront for each.
  const int fewest = static_cast<int>(divide_up(std::popcount(copy.active), kSlots));
  Request as_store = copy;
  as_store.op = Op::store;
  const int without_conflicts = std::max(fewest, count - cost_of(as_store).excess());
  return {.count = count, .ideal = std::min({count, without_conflicts, wavefronts_of(copy, copy.source)})};
}

Cost bypassing_copy_sectors(const Request& copy) {
  std::array<std::pair<uint64_t, uint64_t>, warp_size(Arch::nvidia)> parts;
  auto* end = parts.begin();
  for_each_lane(copy.active, [&](int lane) {
    const std::pair part(copy.source[lane] / kLineBytes, copy.address[lane] / kSectorBytes);
    if (std::find(parts.begin(), end, part) == end) *end++ = part;
  });
  const auto count = static_cast<int>(end - parts.begin());
  return {.count = count, .ideal = std::min<int>(count, divide_up(std::popcount(copy.active), 2))};
}

}  // namespace gpumem::model

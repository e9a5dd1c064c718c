#include "model/explanation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>
#include <vector>

#include "model/lane_groups.hpp"
#include "model/lane_map.hpp"
#include "util/text.hpp"

namespace gpumem::model {
namespace {

// The bytes that a request touches, seen as unbroken runs.
struct Footprint {
  uint64_t bytes = 0;
  std::vector<uint64_t> starts;

  explicit Footprint(const Request& request) {
    std::set<uint64_t> addresses;
    for_each_lane(request.active, [&](int lane) { addresses.insert(request.address[lane]); });
    bytes = addresses.size() * request.width;
    for (const uint64_t address : addresses) {
      if (!addresses.contains(address - request.width)) starts.push_back(address);
    }
  }

  // The distance from each run to the next, or 0 unless it is always the same.
  uint64_t stride() const {
    const uint64_t step = starts.size() > 1 ? starts[1] - starts[0] : 0;
    const auto differs = [&](uint64_t start, uint64_t next) { return next - start != step; };
    return std::ranges::adjacent_find(starts, differs) == starts.end() ? step : 0;
  }
};

constexpr const char* kCureOfContention =
    "Combine the values of lanes with one address first (__match_any_sync, __reduce_add_sync), or give them "
    "separate copies to update.";

bool has_lanes_on_one_address(const Request& request) {
  return is_atomic(request.op) &&
         std::cmp_less(distinct_bytes(request), std::popcount(request.active) * request.width);
}

// Says how the warp is split, in words that lead into the rest of a sentence.
std::string grouping_clause(const Request& request, const LaneGroups& groups) {
  const int size = std::popcount(groups.lanes[0]);
  if (matrices_of(request.op) != 0)
    return fmt::format("{:.8} serves the 8 rows of each matrix together", name_of(request.op));
  if (groups.partner != 0) {
    return fmt::format(
        "No lane's address differs from that of lane^{}, so {} lanes are served together, not {}",
        groups.partner, size, size / 2);
  }
  if (groups.instructions > 1) {
    return fmt::format("The request is {} instructions of {} bytes a lane, each served {} lanes at a time",
                       groups.instructions, request.width / groups.instructions, size);
  }
  if (groups.count == 1) return "The whole warp is served together";
  return fmt::format("{}-byte {}s are served {} lanes at a time", request.width, name_of(request.op), size);
}

// Names the lanes that queue at the busiest slot of the slowest group.
std::string conflict_clause(const ServedGroup& group, const LaneGroups& groups, Op op) {
  const Cells& last = group.wavefronts.back();
  const size_t slot = std::ranges::find_if(last, [](LaneMask lanes) { return lanes != 0; }) - last.begin();
  LaneMask queue = 0;
  for (const Cells& wavefront : group.wavefronts) queue |= wavefront[slot];
  const size_t banks = groups.banks / last.size();
  const std::string where = banks == 1
                                ? fmt::format("bank {}", slot)
                                : fmt::format("each of banks {}-{}", slot * banks, (slot + 1) * banks - 1);
  if (serves_lanes_apart(op))
    return fmt::format("lanes {} take turns at {}, which serves one lane a wavefront even on one word",
                       format_lanes(queue), where);
  return fmt::format("lanes {} need {} different words of {}, which serves one word a wavefront",
                     format_lanes(queue), group.wavefronts.size(), where);
}

std::string why_wavefronts(const Request& request, Arch arch, const Cost& cost) {
  const LaneGroups groups = lane_groups_of(request, arch);
  const std::vector<ServedGroup> served = map_banks(request, arch);
  const ServedGroup& slowest =
      *std::ranges::max_element(served, {}, [](const ServedGroup& group) { return group.wavefronts.size(); });
  const std::string outcome = cost.excess() > 0 ? conflict_clause(slowest, groups, request.op)
                                                : fmt::format("no bank is asked for two different words{}",
                                                              groups.count > 1 ? " by one group" : "");
  return fmt::format("{}, and {}{}.", grouping_clause(request, groups), outcome,
                     cost.cycles > cost.count ? "; a group with no active lane still takes a cycle" : "");
}

// The least stride above the present one that leaves no excess, or 0. Banks repeat, so the search can stop.
uint64_t conflict_free_stride(const Request& request, Arch arch, const Footprint& footprint, int step) {
  const uint64_t stride = footprint.stride();
  const int period = stride == 0 ? 0 : lane_groups_of(request, arch).banks * kWordBytes;
  for (int padding = step; padding <= period; padding += step) {
    Request padded = request;
    for_each_lane(request.active, [&](int lane) {
      const uint64_t runs_before = (request.address[lane] - footprint.starts[0]) / stride;
      padded.address[lane] += std::min<uint64_t>(runs_before, footprint.starts.size() - 1) * padding;
    });
    if (cost_of(padded, arch).excess() == 0) return stride + padding;
  }
  return 0;
}

std::string cure_wavefronts(const Request& request, Arch arch, int element_bytes) {
  const int instructions = lane_groups_of(request, arch).instructions;
  if (instructions > 1) {
    return fmt::format(
        "Move {} bytes a lane: each instruction of this request can reach only part of the banks.",
        request.width / instructions);
  }
  if (has_lanes_on_one_address(request)) return kCureOfContention;
  const Footprint footprint(request);
  const uint64_t stride =
      conflict_free_stride(request, arch, footprint, std::max(request.width, element_bytes));
  if (stride == 0)
    return "Give 'gpumem layout' the tile and its accesses to search for a padding or swizzle.";
  const std::string unit = element_bytes == 1 ? "bytes" : fmt::format("elements ({} bytes)", stride);
  return fmt::format(
      "A stride of {} {} instead of {} is conflict-free. To suit all of a tile's accesses at once, perhaps "
      "with no padding, use 'gpumem layout'.",
      stride / element_bytes, unit, footprint.stride() / element_bytes);
}

void explain_global(Explanation& answer) {
  const Footprint footprint(answer.request);
  const uint64_t misalignment = footprint.starts[0] % kSectorBytes;
  const std::string lead = fmt::format("Memory moves in whole {}-byte sectors, and", kSectorBytes);
  if (answer.cost.excess() == 0) {
    answer.why = fmt::format("{} what the lanes touch would not fit in fewer.", lead);
  } else if (footprint.starts.size() == 1) {
    answer.why = fmt::format("{} these {} contiguous bytes start at byte {} of one, so they reach one more.",
                             lead, footprint.bytes, misalignment);
    answer.cure = fmt::format("Start each warp, and so each row, on a multiple of {} bytes.", kSectorBytes);
  } else {
    const std::string spread = footprint.stride() != 0 ? fmt::format("{} bytes apart", footprint.stride())
                                                       : std::string("at uneven distances");
    answer.why =
        fmt::format("{} the lanes touch {} pieces {}, so only {} of the {} bytes moved are used.", lead,
                    footprint.starts.size(), spread, footprint.bytes, answer.cost.count * kSectorBytes);
    answer.cure =
        "Let a warp touch neighbouring elements, from the start of a sector: swap the roles of the indices, "
        "use a "
        "struct of arrays, or turn the tile in shared memory.";
  }
}

void explain_local(Explanation& answer) {
  const std::string lead = "A sector of local memory holds the same word of 8 neighbouring lanes, and";
  const int used = std::popcount(answer.request.active) * answer.request.width;
  if (answer.cost.excess() == 0) {
    answer.why = fmt::format("{} what the lanes touch would not fit in fewer sectors.", lead);
    return;
  }
  answer.why =
      fmt::format("{} only {} of the {} bytes moved are used.", lead, used, answer.cost.count * kSectorBytes);
  answer.cure =
      "Let all lanes use whole words at the same index, or keep the array in registers (constant indices) or "
      "in "
      "shared memory.";
}

void explain_contention(Explanation& answer) {
  answer.why =
      "Atomics on one address take turns, so a sector goes to L2 once for each lane on its busiest address.";
  answer.cure = kCureOfContention;
}

void explain_constant(Explanation& answer) {
  answer.why =
      fmt::format("The constant cache broadcasts one word every other cycle, and the lanes ask for {}.",
                  counted(answer.cost.count, "word"));
  if (answer.cost.excess() > 0)
    answer.cure =
        "Keep constant memory for what all lanes read alike. Put a table that they index apart in shared or "
        "global memory.";
}

void explain_texture(Explanation& answer) {
  explain_global(answer);
  answer.why = fmt::format("A fetch is served {} lanes at a time, and each group pays for its own sectors.",
                           answer.request.width == kWidestLane ? 4 : 8);
}

void explain_bypassing_copy(Explanation& answer) {
  answer.why =
      "A 16-byte cp.async bypasses L1, so a wavefront moves part of one 128-byte line of its source (taken "
      "to be contiguous) into one row of the banks, "
      "with its slots in order or permuted by one XOR.";
  if (answer.cost.excess() > 0)
    answer.cure =
        "Let each 8 lanes fill one row of 128 bytes: use a swizzle, which is free here, in place of padding. "
        "'gpumem layout' finds one.";
}

}  // namespace

Explanation explain(const Request& request, Arch arch, int element_bytes) {
  Explanation answer{.request = request, .arch = arch, .cost = cost_of(request, arch)};
  if (request.space == Space::global)
    (has_lanes_on_one_address(request) ? explain_contention : explain_global)(answer);
  if (request.space == Space::local) explain_local(answer);
  if (request.space == Space::constant) explain_constant(answer);
  if (request.space == Space::texture) explain_texture(answer);
  if (bypasses_l1(request.op, request.width)) {
    explain_bypassing_copy(answer);
  } else if (request.space == Space::shared) {
    answer.why = why_wavefronts(request, arch, answer.cost);
    if (answer.cost.excess() > 0) answer.cure = cure_wavefronts(request, arch, element_bytes);
  }
  return answer;
}

}  // namespace gpumem::model

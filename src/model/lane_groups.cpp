#include "model/lane_groups.hpp"

#include <fmt/format.h>

#include <vector>

#include "util/error.hpp"
#include "util/text.hpp"

namespace gpumem::model {
namespace {

constexpr LaneMask lanes(int first, int last) { return first_lanes(last + 1) & ~first_lanes(first); }

constexpr LaneGroups contiguous(int count, int size, int banks = 32) {
  LaneGroups groups{.count = count, .banks = banks};
  for (int i = 0; i < count; ++i) groups.lanes[i] = first_lanes(size) << (i * size);
  return groups;
}

// `pattern` covers 32 lanes, and repeats in a wider warp.
constexpr LaneGroups repeated(std::span<const LaneMask> pattern, int warp, int banks = 32) {
  LaneGroups groups{.banks = banks};
  for (int first = 0; first < warp; first += 32) {
    for (const LaneMask group : pattern) groups.lanes[groups.count++] = group << first;
  }
  return groups;
}

constexpr LaneGroups in_two_instructions(LaneGroups groups) {
  groups.instructions = 2;
  return groups;
}

constexpr std::array kScatteredEights{lanes(0, 3) | lanes(20, 23), lanes(4, 7) | lanes(16, 19),
                                      lanes(8, 11) | lanes(28, 31), lanes(12, 15) | lanes(24, 27)};
constexpr std::array kScatteredSixteens{lanes(0, 3) | lanes(12, 15) | lanes(20, 27),
                                        lanes(4, 11) | lanes(16, 19) | lanes(28, 31)};

struct LdsRule {
  Arch arch;
  Op op;
  int width;
  LaneGroups groups;
};

// All that is published about AMD's LDS; docs/explain.md names the sources.
constexpr std::array kLdsRules{
    LdsRule{Arch::evergreen, Op::load, 4, contiguous(4, 16)},
    LdsRule{Arch::evergreen, Op::load, 8, contiguous(4, 16)},
    LdsRule{Arch::evergreen, Op::load, 16, in_two_instructions(contiguous(4, 16))},
    LdsRule{Arch::evergreen, Op::store, 4, contiguous(4, 16)},
    LdsRule{Arch::evergreen, Op::store, 8, contiguous(4, 16)},
    LdsRule{Arch::evergreen, Op::store, 16, in_two_instructions(contiguous(4, 16))},
    LdsRule{Arch::gcn, Op::load, 4, contiguous(2, 32)},
    LdsRule{Arch::cdna3, Op::load, 4, contiguous(2, 32)},
    LdsRule{Arch::cdna3, Op::load, 8, contiguous(4, 16)},
    LdsRule{Arch::cdna3, Op::load, 16, repeated(kScatteredEights, 64)},
    LdsRule{Arch::cdna3, Op::store, 16, contiguous(8, 8)},
    LdsRule{Arch::cdna4, Op::load, 4, contiguous(1, 64, 64)},
    LdsRule{Arch::cdna4, Op::load, 8, contiguous(2, 32, 64)},
    LdsRule{Arch::cdna4, Op::load, 16, repeated(kScatteredSixteens, 64, 64)},
    LdsRule{Arch::cdna4, Op::store, 8, contiguous(4, 16)},
    LdsRule{Arch::rdna3, Op::load, 4, contiguous(1, 32)},
    LdsRule{Arch::rdna3, Op::load, 8, contiguous(2, 16)},
    LdsRule{Arch::rdna3, Op::load, 16, repeated(kScatteredEights, 32)},
    LdsRule{Arch::rdna4, Op::load, 4, contiguous(1, 32)},
    LdsRule{Arch::rdna4, Op::load, 8, contiguous(2, 16)},
    LdsRule{Arch::rdna4, Op::load, 16, contiguous(4, 8)},
};

LaneGroups amd_groups(const Request& request, Arch arch) {
  if (matrices_of(request.op) != 0) {
    throw InputError(fmt::format("{:.8} is an NVIDIA instruction: {} does not have it", name_of(request.op),
                                 name_of(arch)));
  }
  for (const LdsRule& rule : kLdsRules) {
    if (rule.arch == arch && rule.op == request.op && rule.width == request.width) return rule.groups;
  }
  const auto kind = [](Op op, int width) { return fmt::format("{}-byte {}s", width, name_of(op)); };
  std::vector<std::string> known;
  for (const LdsRule& rule : kLdsRules) {
    if (rule.arch == arch) known.push_back(kind(rule.op, rule.width));
  }
  throw InputError(fmt::format("how {} groups the lanes of {} is not known. The model has: {}", name_of(arch),
                               kind(request.op, request.width), join(known, ", ")));
}

bool reads_in_pairs(const Request& request, int partner) {
  for (int lane = 0; lane < warp_size(Arch::nvidia); ++lane) {
    const int other = lane ^ partner;
    if (lane < other && has_lane(request.active, lane) && has_lane(request.active, other) &&
        request.address[lane] != request.address[other]) {
      return false;
    }
  }
  return true;
}

// A group is as many lanes as fill the banks once, or twice as many where they read in pairs.
LaneGroups nvidia_groups(const Request& request) {
  if (matrices_of(request.op) != 0) return contiguous(matrices_of(request.op), kMatrixRows);
  const int count = request.width / kWordBytes;
  if (count <= 1) return contiguous(1, 32);
  for (const int partner : {1, 2}) {
    if (request.op != Op::load || !reads_in_pairs(request, partner)) continue;
    LaneGroups doubled = contiguous(count / 2, 64 / count);
    doubled.partner = partner;
    return doubled;
  }
  return contiguous(count, 32 / count);
}

}  // namespace

LaneGroups lane_groups_of(const Request& request, Arch arch) {
  return arch == Arch::nvidia ? nvidia_groups(request) : amd_groups(request, arch);
}

}  // namespace gpumem::model

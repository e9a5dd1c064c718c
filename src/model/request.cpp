#include "model/request.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <vector>

#include "util/error.hpp"
#include "util/text.hpp"

namespace gpumem::model {
namespace {

// In the order of their enumerators.
constexpr std::array kArchNames{"nvidia", "evergreen", "gcn", "cdna3", "cdna4", "rdna3", "rdna4"};
constexpr std::array kSpaceNames{"shared", "global", "local", "constant", "texture"};
constexpr std::array kOpNames{"load",
                              "store",
                              "atomic",
                              "cp.async",
                              "cp.async.ca",
                              "ldmatrix.x1",
                              "ldmatrix.x2",
                              "ldmatrix.x4",
                              "ldmatrix.x1.trans",
                              "ldmatrix.x2.trans",
                              "ldmatrix.x4.trans",
                              "stmatrix.x1",
                              "stmatrix.x2",
                              "stmatrix.x4"};
constexpr std::array kWidthNames{"1", "2", "4", "8", "16"};

template <size_t N>
int position_of(std::string_view kind, std::string_view text, const std::array<const char*, N>& names) {
  const auto found = std::ranges::find(names, lowercase(trim(text)));
  if (found == names.end()) throw InputError(unknown_name(kind, text, {names.begin(), names.end()}));
  return found - names.begin();
}

void check_form(const Request& request) {
  const auto [space, op, width] = std::tuple(request.space, request.op, request.width);
  const std::string name =
      name_of(op).substr(0, matrices_of(op) != 0 ? name_of(op).find('.') : std::string::npos);
  if (matrices_of(op) != 0) {
    const char* verb = is_stmatrix(op) ? "writes" : "reads";
    if (space != Space::shared) throw InputError(fmt::format("{} {} shared memory only", name, verb));
    if (width != kWidestLane)
      throw InputError(
          fmt::format("{} {} rows of {} bytes, so its width cannot be {}", name, verb, kWidestLane, width));
  }
  const Op last = space == Space::global ? Op::atomic : space == Space::local ? Op::store : Op::load;
  if (space != Space::shared && op > last)
    throw InputError(fmt::format("{} memory has no {}", name_of(space), name));
  if (op == Op::atomic && space == Space::shared && width != kWordBytes)
    throw InputError("only an atomic on a 4-byte integer is one request to shared memory; others are loops");
  if (is_copy(op) && width < kWordBytes) throw InputError("cp.async moves 4, 8 or 16 bytes a lane");
}

void check_ldmatrix_lanes(const Request& request, Arch arch) {
  const int rows = addressing_lanes(request.op, arch);
  if (request.active != first_lanes(rows)) {
    throw InputError(fmt::format("{} needs an address from each of lanes 0 to {}, but lane {} is off",
                                 name_of(request.op), rows - 1, std::countr_one(request.active)));
  }
}

}  // namespace

std::string name_of(Arch arch) { return kArchNames.at(static_cast<size_t>(arch)); }
std::string name_of(Space space) { return kSpaceNames.at(static_cast<size_t>(space)); }
std::string name_of(Op op) { return kOpNames.at(static_cast<size_t>(op)); }

std::string unit_of(Space space) {
  return space == Space::shared ? "wavefront" : space == Space::constant ? "read" : "sector";
}

Arch parse_arch(std::string_view text) { return Arch{position_of("architecture", text, kArchNames)}; }
Space parse_space(std::string_view text) { return Space{position_of("space", text, kSpaceNames)}; }

// A matrix instruction moves four matrices unless it says otherwise, and a transposed store costs what a
// plain one does.
Op parse_op(std::string_view text) {
  std::string name = replaced(lowercase(trim(text)), "cp.async.cg", "cp.async");
  if (name.starts_with("ldmatrix") || name.starts_with("stmatrix")) {
    const bool transposes = name.starts_with("ld") && name.contains(".trans");
    name = replaced(name, ".trans", "");
    name += std::string(name.ends_with("matrix") ? ".x4" : "") + (transposes ? ".trans" : "");
  }
  return Op{position_of("operation", name, kOpNames)};
}

int parse_width(std::string_view text) {
  const auto* found = std::ranges::find(kWidthNames, trim(text));
  if (found == kWidthNames.end()) {
    throw InputError(fmt::format("'{}' is not a width: a lane moves 1, 2, 4, 8 or 16 bytes", text));
  }
  return 1 << (found - kWidthNames.begin());
}

Request make_request(Space space, Op op, int width, const std::function<int64_t(int lane)>& byte_offset,
                     Arch arch) {
  Request request{.space = space, .op = op, .width = width};
  check_form(request);
  for (int lane = 0; lane < addressing_lanes(op, arch); ++lane) {
    const int64_t offset = byte_offset(lane);
    if (offset < 0) continue;
    if (offset % width != 0) {
      throw InputError(fmt::format("lane {} is misaligned: byte {} is not a multiple of the width, {}", lane,
                                   offset, width));
    }
    request.active |= LaneMask{1} << lane;
    request.address[lane] = offset;
    if (is_copy(op) && arch == Arch::nvidia) request.source[lane] = static_cast<uint64_t>(lane) * width;
  }
  if (matrices_of(op) != 0) check_ldmatrix_lanes(request, arch);
  return request;
}

uint64_t distinct_bytes(const Request& request) {
  std::set<uint64_t> addresses;
  for_each_lane(request.active, [&](int lane) { addresses.insert(request.address[lane]); });
  return addresses.size() * request.width;
}

}  // namespace gpumem::model

#pragma once

// What one warp's request costs the memory system. Everything that counts goes through cost_of().

#include <array>
#include <bit>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace gpumem::model {

constexpr int kMaxLanes = 64;
constexpr int kSectorBytes = 32;
constexpr int kLineBytes = 128;  // of the caches, and once round the banks
constexpr int kWordBytes = 4;    // what a bank serves at a time, and what local memory interleaves
constexpr int kWidestLane = 16;  // bytes
constexpr int kMatrixRows = 8;   // of one matrix of ldmatrix

enum class Arch { nvidia, evergreen, gcn, cdna3, cdna4, rdna3, rdna4 };
enum class Space { shared, global, local, constant, texture };

// clang-format off
enum class Op {
  load, store, atomic,
  cp_async,     // as it is usually written: it bypasses L1 (.cg) if it has 16 bytes
  cp_async_ca,  // through L1
  ldmatrix_x1, ldmatrix_x2, ldmatrix_x4,
  ldmatrix_x1_trans, ldmatrix_x2_trans, ldmatrix_x4_trans,
  stmatrix_x1, stmatrix_x2, stmatrix_x4,
  compare_and_swap,  // only a trace asks about it
};
// clang-format on

// Spelled as on the command line: "cdna3", "shared", "ldmatrix.x4".
std::string name_of(Arch arch);
std::string name_of(Space space);
std::string name_of(Op op);

std::string unit_of(Space space);  // of a request's cost: "wavefront", "sector" or "read"

// Either letter case. Throw InputError.
Arch parse_arch(std::string_view text);
Space parse_space(std::string_view text);
Op parse_op(std::string_view text);
int parse_width(std::string_view text);

using LaneMask = uint64_t;  // bit i: lane i

constexpr LaneMask first_lanes(int count) { return count == kMaxLanes ? ~0ULL : (1ULL << count) - 1; }
constexpr bool has_lane(LaneMask lanes, int lane) { return (lanes >> lane & 1) != 0; }

// In ascending order.
template <class Visit>
void for_each_lane(LaneMask lanes, Visit visit) {
  for (; lanes != 0; lanes &= lanes - 1) visit(std::countr_zero(lanes));
}

constexpr int warp_size(Arch arch) {
  return arch == Arch::nvidia || arch == Arch::rdna3 || arch == Arch::rdna4 ? 32 : 64;
}

// The N of ldmatrix.xN or stmatrix.xN, and 0 for any other operation.
constexpr int matrices_of(Op op) {
  const bool is_matrix = op >= Op::ldmatrix_x1 && op <= Op::stmatrix_x4;
  return is_matrix ? 1 << (static_cast<int>(op) - static_cast<int>(Op::ldmatrix_x1)) % 3 : 0;
}

constexpr bool is_atomic(Op op) { return op == Op::atomic || op == Op::compare_and_swap; }
constexpr bool is_copy(Op op) { return op == Op::cp_async || op == Op::cp_async_ca; }
constexpr bool is_stmatrix(Op op) { return op >= Op::stmatrix_x1 && op <= Op::stmatrix_x4; }
// Whether lanes on one address take turns in shared memory.
constexpr bool serves_lanes_apart(Op op) { return is_atomic(op) || is_copy(op); }
constexpr bool bypasses_l1(Op op, int width) { return op == Op::cp_async && width == kWidestLane; }

// How many lanes supply an address. ldmatrix takes one for each row and ignores the other lanes.
constexpr int addressing_lanes(Op op, Arch arch) {
  return matrices_of(op) != 0 ? matrices_of(op) * kMatrixRows : warp_size(arch);
}

// The width where none is given: a row for ldmatrix, otherwise one element.
constexpr int usual_width(Op op, int element_bytes) {
  return matrices_of(op) != 0 ? kWidestLane : element_bytes;
}

struct Request {
  Space space = Space::shared;
  Op op = Op::load;
  int width = 4;        // bytes a lane: 1, 2, 4, 8 or 16
  LaneMask active = 0;  // the lanes that take part; no other lane's address is read

  // In bytes, aligned to `width`. In local memory, the offset in the lane's own frame.
  std::array<uint64_t, kMaxLanes> address;

  // Of a cp.async: where in global memory each lane reads.
  std::array<uint64_t, warp_size(Arch::nvidia)> source;
};

// Asks `byte_offset` about each lane that supplies an address; a negative answer turns the lane off.
// A cp.async gets a contiguous source. Throws InputError for a misaligned offset, or a form of request that
// does not exist.
Request make_request(Space space, Op op, int width, const std::function<int64_t(int lane)>& byte_offset,
                     Arch arch = Arch::nvidia);

// What the active lanes move, counting a shared address once.
uint64_t distinct_bytes(const Request& request);

struct Cost {
  int count = 0;  // in the unit of its space

  // The lane groups that hold an active lane, or the sectors that the distinct bytes would fill if packed.
  // Never more than `count`.
  int ideal = 0;
  int cycles = 0;  // in shared and constant memory; zero where no rule predicts them

  int excess() const { return count - ideal; }
};

// Throws InputError where the architecture's rule for this request is not known.
Cost cost_of(const Request& request, Arch arch = Arch::nvidia);

}  // namespace gpumem::model

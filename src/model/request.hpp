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
constexpr int kWordBytes = 4;    // what a bank serves at a time, and what local memory interleaves
constexpr int kWidestLane = 16;  // bytes
constexpr int kMatrixRows = 8;   // of one matrix of ldmatrix

enum class Arch { nvidia, evergreen, gcn, cdna3, cdna4, rdna3, rdna4 };
enum class Space { shared, global, local };
// The last two are atomics in NVIDIA's shared memory, which only a trace asks about.
enum class Op { load, store, ldmatrix_x1, ldmatrix_x2, ldmatrix_x4, atomic, compare_and_swap };

// Spelled as on the command line: "cdna3", "shared", "ldmatrix.x4".
std::string name_of(Arch arch);
std::string name_of(Space space);
std::string name_of(Op op);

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

// The N of ldmatrix.xN, and 0 for any other operation.
constexpr int matrices_of(Op op) {
  return op == Op::ldmatrix_x4 ? 4 : op == Op::ldmatrix_x2 ? 2 : op == Op::ldmatrix_x1 ? 1 : 0;
}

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
};

// Asks `byte_offset` about each lane that supplies an address; a negative answer turns the lane off.
// Throws InputError for a misaligned offset, or a form of ldmatrix that does not exist.
Request make_request(Space space, Op op, int width, const std::function<int64_t(int lane)>& byte_offset,
                     Arch arch = Arch::nvidia);

// What the active lanes move, counting a shared address once.
uint64_t distinct_bytes(const Request& request);

struct Cost {
  int count = 0;  // wavefronts in shared memory, sectors elsewhere

  // The lane groups that hold an active lane, or the sectors that the distinct bytes would fill if packed.
  // Never more than `count`.
  int ideal = 0;
  int cycles = 0;  // shared memory only

  int excess() const { return count - ideal; }
};

// Throws InputError where the architecture's rule for this request is not known.
Cost cost_of(const Request& request, Arch arch = Arch::nvidia);

}  // namespace gpumem::model

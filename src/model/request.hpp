#pragma once

// What one warp's request costs the memory system. Everything that counts goes through cost_of().

#include <array>
#include <cstdint>

namespace gpumem::model {

constexpr int kMaxLanes = 64;
constexpr int kSectorBytes = 32;

enum class Arch { nvidia, evergreen, gcn, cdna3, cdna4, rdna3, rdna4 };
enum class Space { shared, global, local };
enum class Op { load, store, ldmatrix_x1, ldmatrix_x2, ldmatrix_x4 };

struct Request {
  Space space = Space::shared;
  Op op = Op::load;
  int width = 4;        // bytes a lane: 1, 2, 4, 8 or 16
  uint64_t active = 0;  // bit i: lane i takes part

  // In bytes, aligned to `width`. In local memory, the offset in the lane's own frame.
  std::array<uint64_t, kMaxLanes> address;
};

struct Cost {
  int count = 0;   // wavefronts in shared memory, sectors elsewhere
  int ideal = 0;   // the least that a request of this width with these lanes could cost
  int cycles = 0;  // shared memory only

  int excess() const { return count - ideal; }
};

// Throws InputError where the architecture's rule for this request is not known.
Cost cost_of(const Request& request, Arch arch = Arch::nvidia);

}  // namespace gpumem::model

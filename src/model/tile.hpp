#pragma once

// A tile in shared memory, and every request that writes or reads it.

#include <optional>
#include <string>
#include <vector>

#include "experiment/dtype.hpp"
#include "model/request.hpp"
#include "util/units.hpp"

namespace gpumem::model {

constexpr uint64_t kLargestTile = kMiB;      // bytes
constexpr size_t kMostTileRequests = 32768;  // of all accesses together

// The element at which each lane's vector starts.
struct TileRequest {
  LaneMask active = 0;
  std::array<uint32_t, kMaxLanes> row{};
  std::array<uint32_t, kMaxLanes> col{};
};

struct Access {
  std::string text;
  Op op = Op::load;
  int width = 4;
  std::vector<TileRequest> requests;  // one for each combination of loop variables; never empty
};

struct Tile {
  uint32_t rows = 0;
  uint32_t cols = 0;
  int element_bytes = 4;
  Arch arch = Arch::nvidia;
  std::vector<Access> accesses;

  int widest_vector() const;  // in elements
};

// `shape` is ROWSxCOLS, and an access reads like "op=store; row=k; col=lane; k=0..31". Without a dtype, an
// element is as wide as the accesses. Throws InputError.
Tile parse_tile(std::string_view shape, std::optional<DType> dtype, const std::vector<std::string>& accesses,
                Arch arch);

}  // namespace gpumem::model

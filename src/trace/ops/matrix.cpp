// ldmatrix, stmatrix and movmatrix.

#include "trace/ops/matrix.hpp"

#include "trace/ops/access.hpp"
#include "trace/ops/warp.hpp"

namespace gpumem::trace {
namespace {

constexpr uint64_t kRowBytes = 16;

// Which row and column of an 8x8 matrix of 16-bit elements the `half` of a lane's word holds.
std::pair<int, int> place_of(int lane, int half, bool transposed) {
  const int column = lane % 4 * 2 + half;
  return transposed ? std::pair(column, lane / 4) : std::pair(lane / 4, column);
}

// What ldmatrix and stmatrix share.
struct Matrices {
  Matrices(Decoder& d, std::vector<Reg> data, bool writes)
      : registers(std::move(data)),
        op(d.take_from<model::Op>({{"x1", model::Op::ldmatrix_x1},
                                   {"x2", model::Op::ldmatrix_x2},
                                   {"x4", model::Op::ldmatrix_x4}})),
        rows(model::first_lanes(model::matrices_of(op) * kRows)),
        transposed(d.take("trans")),
        access(d.access(writes ? 0 : 1, d.take_space(), kRowBytes, writes)) {
    if (!d.take("m8n8") || !d.take("b16") || std::cmp_not_equal(registers.size(), model::matrices_of(op)))
      throw NotCovered{};
  }

  Targets locate_and_count(Warp& warp) const {
    const Targets targets = locate_shared(warp, access, rows);
    warp.block.tally.count(warp, access.writes ? Tally::Kind::shared_store : Tally::Kind::shared_load,
                           targets, rows, op, {0, kRowBytes});
    return targets;
  }

  // Calls `move` with a register, a lane, a half of its word, and that half's place in `row_bytes`.
  template <class Move>
  void for_each_element(Warp& warp, const PerLane<std::byte*>& row_bytes, Move move) const {
    for (size_t matrix = 0; matrix < registers.size(); ++matrix) {
      auto* halves = reinterpret_cast<std::byte*>(warp[registers[matrix]].low.data());
      for (int i = 0; i < 2 * kLanes; ++i) {
        const auto [row, column] = place_of(i / 2, i % 2, transposed);
        move(registers[matrix], i / 2, halves + 2 * i, row_bytes[matrix * kRows + row] + 2 * column);
      }
    }
  }

  std::vector<Reg> registers;
  model::Op op;
  Mask rows;  // the lanes that give an address
  bool transposed;
  Access access;
};

void load_matrices(Decoder& d) {
  gather_whole_warp(d);
  d.emit([matrices = Matrices(d, d.results(), false)](Warp& warp) {
    const Targets targets = matrices.locate_and_count(warp);
    const bool met_unwritten = warp.block.shadow.read(warp, targets, {0, kRowBytes}, Manner::plain);
    matrices.for_each_element(warp, targets.host,
                              [&](Reg reg, int lane, std::byte* half, std::byte* element) {
                                std::memcpy(half, element, 2);
                                if (met_unwritten) warp.doubts.check_load(warp, reg, lane, element, 2);
                              });
  });
}

void store_matrices(Decoder& d) {
  gather_whole_warp(d);
  d.emit([matrices = Matrices(d, d.sources(1), true)](Warp& warp) {
    const Targets targets = matrices.locate_and_count(warp);
    const Staging staging;
    matrices.for_each_element(warp, staging.values, [](Reg, int, std::byte* half, std::byte* element) {
      std::memcpy(element, half, 2);
    });
    warp.block.shadow.write(warp, targets, kRowBytes, staging.values, Manner::plain);
  });
}

void transpose_matrix(Decoder& d) {
  d.ignore({"m8n8", "trans", "b16"});
  gather_whole_warp(d);
  emit_transposition(d, d.result(), d.source(1));
}

}  // namespace

void gather_whole_warp(Decoder& d) {
  if (!d.take("sync") || !d.take("aligned")) throw NotCovered{};
  emit_meeting(d, d.constant(kAllLanes), d.constant(0), {});
  d.emit([](Warp& warp) {
    if (warp.active == kAllLanes) return;
    throw Defect(
        warp.describe(first_lane(warp.active), "runs a matrix instruction without the rest of its warp"));
  });
}

Reg emit_transposition(Decoder& d, Reg result, Reg source) {
  d.emit([result, source](Warp& warp) {
    const PerLane<uint32_t> words = warp[source].low;
    const auto element = [&](int lane, int half) {
      const auto [row, column] = place_of(lane, half, true);
      return words[row * 4 + column / 2] >> (column % 2 * 16) & 0xFFFF;
    };
    for (int lane = 0; lane < kLanes; ++lane)
      warp[result].low[lane] = element(lane, 0) | element(lane, 1) << 16;
    if (!warp.doubts.any()) return;
    const PerLane<Origin> origins = warp.doubts.of(source);
    const auto origin = [&](int lane, int half) {
      const auto [row, column] = place_of(lane, half, true);
      return origins[row * 4 + column / 2];
    };
    for (int lane = 0; lane < kLanes; ++lane)
      warp.doubts.set(warp, result, lane, std::min(origin(lane, 0), origin(lane, 1)));
  });
  return result;
}

Opcodes matrix_opcodes() {
  return {{"ldmatrix", load_matrices}, {"stmatrix", store_matrices}, {"movmatrix", transpose_matrix}};
}

}  // namespace gpumem::trace

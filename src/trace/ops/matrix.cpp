// ldmatrix, stmatrix, movmatrix and mma.sync.
//
// All share one layout: in an 8-row tile, lane 4 * row + i holds the i-th of the row's four words.

#include "trace/ops/access.hpp"
#include "trace/ops/warp.hpp"

namespace gpumem::trace {
namespace {

constexpr int kRows = model::kMatrixRows;
constexpr uint64_t kRowBytes = 16;

// Emits `act` for when all 32 lanes have come together.
void emit_for_whole_warp(Decoder& d, std::function<void(Warp&)> act) {
  if (!d.take("sync") || !d.take("aligned")) throw NotCovered{};
  emit_meeting(d, d.constant(kAllLanes), d.constant(0), {});
  d.emit([act = std::move(act)](Warp& warp) {
    if (warp.active != kAllLanes) {
      throw Defect(
          warp.describe(first_lane(warp.active), "runs a matrix instruction without the rest of its warp"));
    }
    act(warp);
  });
}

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
    if (writes) op = model::Op::store;  // 16-byte stores are never merged either
  }

  Targets locate_and_count(Warp& warp) const {
    const Targets targets = locate_shared(warp, access, rows);
    warp.block.tally.count(warp, targets, model::Space::shared, rows, op, {0, kRowBytes});
    return targets;
  }

  // Calls `move` with a register, a lane, a half of its word, and the place in `row_bytes` that belongs to
  // it.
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
  emit_for_whole_warp(d, [matrices = Matrices(d, d.results(), false)](Warp& warp) {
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
  emit_for_whole_warp(d, [matrices = Matrices(d, d.sources(1), true)](Warp& warp) {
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
  emit_for_whole_warp(d, [result = d.result(), source = d.source(1)](Warp& warp) {
    const PerLane<uint32_t> words = warp[source].low;
    const auto element = [&](int lane, int half) {
      const auto [row, column] = place_of(lane, half, true);
      return words[row * 4 + column / 2] >> (column % 2 * 16) & 0xFFFF;
    };
    for (int lane = 0; lane < kLanes; ++lane)
      warp[result].low[lane] = element(lane, 0) | element(lane, 1) << 16;
  });
}

// An operand of mma: a matrix spread over the registers of a warp, in tiles of 8 rows.
struct Fragment {
  static constexpr int kMostColumns = 32;
  using Values = std::array<std::array<double, kMostColumns>, 2 * kRows>;

  DType type;
  uint64_t kept_bits;
  std::vector<Reg> registers;
  int rows;
  int run;  // how many neighbouring columns a lane holds in one tile

  int bits() const { return static_cast<int>(size_of(type)) * 8; }
  int per_register() const { return std::max(1, 32 / bits()); }
  int columns() const { return static_cast<int>(registers.size()) * per_register() * kLanes / rows; }

  // Calls `visit(register, shift, row, column)` for each element of lane 0. Lane 4 * r + i has the same
  // element r rows down and i runs along.
  template <class Visit>
  void for_each_element(Visit visit) const {
    for (int i = 0; i < columns() * rows / kLanes; ++i) {
      const int tile = i / run;
      const int tiles_down = rows / kRows;
      visit(registers[i / per_register()], i % per_register() * bits(), tile % tiles_down * kRows,
            tile / tiles_down * 4 * run + i % run);
    }
  }

  void read(Warp& warp, Values& values) const {
    for_each_element([&](Reg reg, int shift, int row, int column) {
      for (int lane = 0; lane < kLanes; ++lane) {
        values[row + lane / 4][column + lane % 4 * run] =
            element_value(type, warp[reg].get<uint64_t>(lane) >> shift & kept_bits);
      }
    });
  }

  void write(Warp& warp, const Values& values) const {
    for_each_element([&](Reg reg, int shift, int row, int column) {
      for (int lane = 0; lane < kLanes; ++lane) {
        const double value = values[row + lane / 4][column + lane % 4 * run];
        const uint64_t element = is_float(type) ? float_bits(type, value) : static_cast<int64_t>(value);
        warp[reg].set(lane, shift == 0 ? element : warp[reg].low[lane] | element << shift);
      }
    });
  }
};

void multiply_matrices(Decoder& d) {
  const auto [m, k] = d.take_from<std::pair<int, int>>({{"m8n8k4", {8, 4}},
                                                        {"m8n8k16", {8, 16}},
                                                        {"m16n8k4", {16, 4}},
                                                        {"m16n8k8", {16, 8}},
                                                        {"m16n8k16", {16, 16}},
                                                        {"m16n8k32", {16, 32}}});
  if (!d.take("row") || !d.take("col")) throw NotCovered{};
  const auto accumulator = [&, rows = m](Type type, std::vector<Reg> registers) {
    return Fragment{type.element, ~0ULL, std::move(registers), rows, 2};
  };
  const auto factor = [&](size_t i, int rows) {
    const bool tf32 = d.take("tf32");
    Fragment fragment{tf32 ? DType::f32 : d.take_type().element, tf32 ? ~0x1FFFULL : ~0ULL, d.sources(i),
                      rows};
    fragment.run = fragment.per_register();
    return fragment;
  };
  const Fragment result = accumulator(d.take_type(), d.results());
  const Fragment a = factor(1, m);
  const Fragment b = factor(2, kRows);  // transposed
  const Type addend = d.take_type();
  const Fragment c = accumulator(addend, d.sources(3, addend));
  if (a.columns() != k || b.columns() != k || c.columns() != kRows || result.columns() != kRows ||
      (is_float(a.type) || is_float(b.type) || is_float(c.type) || size_of(a.type) > 1) !=
          is_float(result.type)) {
    throw NotCovered{};
  }

  emit_for_whole_warp(d, [=, depth = k](Warp& warp) {
    Fragment::Values left, right, sums;
    a.read(warp, left);
    b.read(warp, right);
    c.read(warp, sums);
    for (int row = 0; row < a.rows; ++row) {
      for (int i = 0; i < depth; ++i) {
        for (int column = 0; column < kRows; ++column) sums[row][column] += left[row][i] * right[column][i];
      }
    }
    result.write(warp, sums);
  });
}

}  // namespace

Opcodes matrix_opcodes() {
  return {{"ldmatrix", load_matrices},
          {"stmatrix", store_matrices},
          {"movmatrix", transpose_matrix},
          {"mma", multiply_matrices}};
}

}  // namespace gpumem::trace

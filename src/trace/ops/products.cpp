// mma.sync and wmma.mma.

#include "trace/machine/warp.hpp"
#include "trace/ops/matrix.hpp"

namespace gpumem::trace {
namespace {

// An operand: a matrix spread over the registers of a warp, in tiles of 8 rows.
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

Fragment factor(DType type, std::vector<Reg> registers, int rows, uint64_t kept_bits = ~0ULL) {
  Fragment fragment{type, kept_bits, std::move(registers), rows};
  fragment.run = fragment.per_register();
  return fragment;
}

Fragment accumulator(DType type, std::vector<Reg> registers, int rows) {
  return {type, ~0ULL, std::move(registers), rows, 2};
}

// An undefined element spoils its row of the result if it is in `a`, and its column if it is in `b`. Tiles at
// a matrix's edge often have such rows, which nobody stores.
void follow_doubts(Warp& warp, const Fragment& result, const Fragment& a, const Fragment& b,
                   const Fragment& c) {
  using ByRow = std::array<Origin, 2 * size_t{kRows}>;
  const auto by_row = [&](const Fragment& factor) {
    ByRow rows;
    factor.for_each_element([&](Reg reg, int /*shift*/, int row, int /*column*/) {
      const PerLane<Origin> origins = warp.doubts.of(reg);
      for (int lane = 0; lane < kLanes; ++lane)
        rows[row + lane / 4] = std::max(rows[row + lane / 4], origins[lane]);
    });
    return rows;
  };
  const ByRow of_a = by_row(a), of_b = by_row(b);
  std::array<std::array<PerLane<Origin>, 2>, 2> of_c;  // by tile, and by column within a lane's pair
  c.for_each_element(
      [&](Reg reg, int /*shift*/, int row, int column) { of_c[row / kRows][column] = warp.doubts.of(reg); });
  result.for_each_element([&](Reg reg, int shift, int row, int column) {
    const PerLane<Origin> of_other_half = warp.doubts.of(reg);
    for (int lane = 0; lane < kLanes; ++lane) {
      const Origin origin =
          std::max({of_a[row + lane / 4], of_b[column + lane % 4 * 2], of_c[row / kRows][column][lane]});
      warp.doubts.set(warp, reg, lane, shift == 0 ? origin : std::min(origin, of_other_half[lane]));
    }
  });
}

// result = a * b + c, of 8 columns. `b` is given transposed.
void emit_product(Decoder& d, int depth, const Fragment& result, const Fragment& a, const Fragment& b,
                  const Fragment& c) {
  if (a.columns() != depth || b.columns() != depth || c.columns() != kRows || result.columns() != kRows ||
      (is_float(a.type) || is_float(b.type) || is_float(c.type) || size_of(a.type) > 1) !=
          is_float(result.type)) {
    throw NotCovered{};
  }
  d.emit([=](Warp& warp) {
    if (warp.doubts.any()) follow_doubts(warp, result, a, b, c);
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

void multiply(Decoder& d) {
  const auto [m, k] = d.take_from<std::pair<int, int>>({{"m8n8k4", {8, 4}},
                                                        {"m8n8k16", {8, 16}},
                                                        {"m16n8k4", {16, 4}},
                                                        {"m16n8k8", {16, 8}},
                                                        {"m16n8k16", {16, 16}},
                                                        {"m16n8k32", {16, 32}}});
  if (!d.take("row") || !d.take("col")) throw NotCovered{};
  const auto take_factor = [&](size_t i, int rows) {
    if (d.take("tf32")) return factor(DType::f32, d.sources(i), rows, ~0x1FFFULL);
    return factor(d.take_type().element, d.sources(i), rows);
  };
  const Fragment result = accumulator(d.take_type().element, d.results(), m);
  const Fragment a = take_factor(1, m);
  const Fragment b = take_factor(2, kRows);
  const Type addend = d.take_type();
  gather_whole_warp(d);
  emit_product(d, k, result, a, b, accumulator(addend.element, d.sources(3, addend), m));
}

// As on the card: two products of 16x8, side by side. Fragments of f16 hold everything twice.
void multiply_fragments(Decoder& d) {
  if (!d.take("mma") || !d.take("m16n16k16")) throw NotCovered{};
  d.ignore({"row", "col"});
  const Type result = d.take_type();
  const DType factors = d.take("bf16") && d.take("bf16") ? DType::bf16 : DType::f16;
  const Type addend = d.take_type();
  const std::vector<Reg> a = d.sources(1), b = d.sources(2), c = d.sources(3, addend), sums = d.results();
  if (a.size() < 4 || b.size() < 4) throw NotCovered{};
  gather_whole_warp(d);
  for (size_t side = 0; side < 2; ++side) {
    const auto half = [&](const std::vector<Reg>& all, size_t used) {
      return std::vector(all.begin() + side * (used / 2), all.begin() + (side + 1) * (used / 2));
    };
    emit_product(d, 16, accumulator(result.element, half(sums, sums.size()), 16),
                 factor(factors, {a.begin(), a.begin() + 4}, 16), factor(factors, half(b, 4), kRows),
                 accumulator(addend.element, half(c, c.size()), 16));
  }
}

void warp_matrix(Decoder& d) {
  if (d.take("load")) return transfer_fragment(d, false);
  if (d.take("store")) return transfer_fragment(d, true);
  multiply_fragments(d);
}

}  // namespace

Opcodes product_opcodes() { return {{"mma", multiply}, {"wmma", warp_matrix}}; }

}  // namespace gpumem::trace

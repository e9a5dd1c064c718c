#pragma once

// Matrices that are spread over the registers of a warp, and their product.

#include "trace/machine/warp.hpp"
#include "trace/ops/matrix.hpp"

namespace gpumem::trace {

// The type of a factor's elements. tf32 is an f32 whose last bits are ignored.
struct FactorType {
  DType type = DType::f32;
  uint64_t kept_bits = ~0ULL;

  double value_of(uint64_t bits) const { return element_value(type, bits & kept_bits); }
};

// Takes the next type among the modifiers.
FactorType take_factor_type(Decoder& d);

// "m16n8k16": a product of m x k and k x n.
struct Shape {
  int m, n, k;
};

Shape take_shape(Decoder& d);

// Doubles hold every product of these types exactly.
struct Matrix {
  static constexpr int kMostElements = 32 * 256;

  Matrix(int row_count, int column_count) : rows(row_count), columns(column_count) {}

  double& at(int row, int column) { return values[row * columns + column]; }

  int rows, columns;
  std::array<double, kMostElements> values;
};

// sums += left * right
void add_product(Matrix& sums, const Matrix& left, const Matrix& right);

// It lies in tiles of 8 rows. In each, lane 4 * r + i holds the i-th run of columns of row r.
struct Fragment {
  FactorType element;
  std::vector<Reg> registers;
  int rows;
  int run;
  bool is_transposed =
      false;  // a right factor: its rows are the product's columns, and its tiles go along first

  // All throw NotCovered unless the registers hold that many elements. Any more repeat them.
  static Fragment left(FactorType type, std::vector<Reg> registers, int rows, int depth);
  static Fragment right(FactorType type, std::vector<Reg> registers, int depth, int columns);
  static Fragment sums(DType type, std::vector<Reg> registers, int rows, int columns);

  int bits() const { return static_cast<int>(size_of(element.type)) * 8; }
  int per_register() const { return std::max(1, 32 / bits()); }
  int columns() const { return static_cast<int>(registers.size()) * per_register() * kLanes / rows; }

  // Calls `visit(register, shift, row, column)` for each element of lane 0. Lane 4 * r + i has the same
  // element r rows down and i runs along.
  template <class Visit>
  void for_each_element(Visit visit) const {
    const int down = rows / kRows, along = columns() / (4 * run), in_register = per_register();
    for (int i = 0; i < down * along * run; ++i) {
      const int tile = i / run;
      visit(registers[i / in_register], i % in_register * bits(),
            (is_transposed ? tile / along : tile % down) * kRows,
            (is_transposed ? tile % along : tile / down) * 4 * run + i % run);
    }
  }

  void read(Warp& warp, Matrix& matrix) const;
  void write(Warp& warp, Matrix& matrix, bool saturates) const;

  // Of an undefined element in each row, where there is one.
  std::vector<Origin> origins_by_row(const Warp& warp) const;
};

// An undefined element spoils its row of the result if it is in the left factor, and its column if it is in
// the right one. Tiles at a matrix's edge often have such rows, which nobody stores. `addend` may be null.
void follow_doubts(Warp& warp, const Fragment& result, std::span<const Origin> of_rows,
                   std::span<const Origin> of_columns, const Fragment* addend);

}  // namespace gpumem::trace

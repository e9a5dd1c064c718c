#include "trace/ops/fragment.hpp"

#include <charconv>

namespace gpumem::trace {
namespace {

Fragment sized(Fragment fragment, int columns) {
  const size_t needed = fragment.rows * columns / kLanes / fragment.per_register();
  if (needed == 0 || fragment.registers.size() < needed || columns % (4 * fragment.run) != 0)
    throw NotCovered{};
  fragment.registers.resize(needed);
  return fragment;
}

}  // namespace

FactorType take_factor_type(Decoder& d) {
  const std::string_view name = d.take_first([](std::string_view modifier) {
    return modifier == "tf32" || modifier == "e4m3" || modifier == "e5m2" || ptx::type_named(modifier);
  });
  if (name == "tf32") return {DType::f32, ~0x1FFFULL};
  return {name == "e4m3" ? DType::e4m3 : name == "e5m2" ? DType::e5m2 : ptx::type_named(name)->element};
}

Shape take_shape(Decoder& d) {
  Shape shape{};
  d.take_first([&](std::string_view text) {
    for (const auto& [letter, extent] : {std::pair('m', &shape.m), {'n', &shape.n}, {'k', &shape.k}}) {
      if (!text.starts_with(letter)) return false;
      const auto [end, error] = std::from_chars(text.begin() + 1, text.end(), *extent);
      if (error != std::errc{}) return false;
      text = {end, text.end()};
    }
    return text.empty();
  });
  if (shape.m < kRows || shape.m > 64 || shape.n < kRows || shape.n > 256 || shape.k < 4 || shape.k > 32 ||
      (shape.m | shape.n) % kRows != 0)
    throw NotCovered{};
  return shape;
}

GPUMEM_VECTOR_LOOPS void add_product(Matrix& __restrict sums, const Matrix& left, const Matrix& right) {
  const int columns = sums.columns, depth = left.columns;
  for (int row = 0; row < sums.rows; ++row) {
    for (int first = 0; first < columns; first += kRows) {
      std::array<double, kRows> part;
      std::copy_n(&sums.at(row, first), kRows, part.begin());
      for (int i = 0; i < depth; ++i) {
        for (int j = 0; j < kRows; ++j)
          part[j] += left.values[row * depth + i] * right.values[i * columns + first + j];
      }
      std::ranges::copy(part, &sums.at(row, first));
    }
  }
}

Fragment Fragment::left(FactorType type, std::vector<Reg> registers, int rows, int depth) {
  Fragment fragment{type, std::move(registers), rows};
  fragment.run = fragment.per_register();
  return sized(std::move(fragment), depth);
}

Fragment Fragment::right(FactorType type, std::vector<Reg> registers, int depth, int columns) {
  Fragment fragment = left(type, std::move(registers), columns, depth);
  fragment.is_transposed = true;
  return fragment;
}

Fragment Fragment::sums(DType type, std::vector<Reg> registers, int rows, int columns) {
  if (size_of(type) == 1) throw NotCovered{};
  return sized({{type}, std::move(registers), rows, 2}, columns);
}

void Fragment::read(Warp& warp, Matrix& matrix) const {
  const int down = is_transposed ? 1 : matrix.columns, along = is_transposed ? matrix.columns : 1;
  const bool is_plain_float = element.type == DType::f32 && element.kept_bits == ~0ULL;
  for_each_element([&](Reg reg, int shift, int row, int column) {
    const Register& from = warp[reg];
    double* first = &matrix.values[row * down + column * along];
    for (int lane = 0; lane < kLanes; ++lane) {
      first[lane / 4 * down + lane % 4 * run * along] =
          is_plain_float ? from.get<float>(lane) : element.value_of(from.get<uint64_t>(lane) >> shift);
    }
  });
}

void Fragment::write(Warp& warp, Matrix& matrix, bool saturates) const {
  const DType type = element.type;
  for_each_element([&](Reg reg, int shift, int row, int column) {
    Register& to = warp[reg];
    for (int lane = 0; lane < kLanes; ++lane) {
      const double value = matrix.at(row + lane / 4, column + lane % 4 * run);
      if (type == DType::f32) {
        to.set(lane, static_cast<float>(value));
      } else if (is_float(type)) {
        to.set(lane, shift == 0 ? float_bits(type, value) : to.low[lane] | float_bits(type, value) << shift);
      } else {
        to.set(lane,
               static_cast<int64_t>(saturates ? std::clamp<double>(value, INT32_MIN, INT32_MAX) : value));
      }
    }
  });
}

std::vector<Origin> Fragment::origins_by_row(const Warp& warp) const {
  std::vector<Origin> by_row(rows);
  for_each_element([&](Reg reg, int /*shift*/, int row, int /*column*/) {
    const PerLane<Origin> origins = warp.doubts.of(reg);
    for (int lane = 0; lane < kLanes; ++lane)
      by_row[row + lane / 4] = std::max(by_row[row + lane / 4], origins[lane]);
  });
  return by_row;
}

void follow_doubts(Warp& warp, const Fragment& result, std::span<const Origin> of_rows,
                   std::span<const Origin> of_columns, const Fragment* addend) {
  std::vector<PerLane<Origin>> added;  // in the order of the elements, which is the same in both
  if (addend != nullptr)
    addend->for_each_element([&](Reg reg, int, int, int) { added.push_back(warp.doubts.of(reg)); });
  added.resize(result.registers.size() * result.per_register());
  auto of_addend = added.begin();
  result.for_each_element([&](Reg reg, int shift, int row, int column) {
    const PerLane<Origin> of_other_half = warp.doubts.of(reg);
    for (int lane = 0; lane < kLanes; ++lane) {
      const Origin origin =
          std::max({of_rows[row + lane / 4], of_columns[column + lane % 4 * 2], (*of_addend)[lane]});
      warp.doubts.set(warp, reg, lane, shift == 0 ? origin : std::min(origin, of_other_half[lane]));
    }
    ++of_addend;
  });
}

}  // namespace gpumem::trace

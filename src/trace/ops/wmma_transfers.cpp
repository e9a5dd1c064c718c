// wmma.load and wmma.store, as the requests that ptxas makes of them: one for each tile of 8 rows, or one for
// each element where a lane's run of them lies in different lines of memory. It joins four of those for
// shared f16 into an ldmatrix, which takes the same wavefronts.

#include <fmt/format.h>

#include "trace/ops/fragment.hpp"
#include "trace/ops/transfer.hpp"

namespace gpumem::trace {
namespace {

// A matrix in memory. Its lines are rows or columns, `stride` elements apart.
class Lines {
 public:
  Lines(Decoder& d, Type type, bool stores, int line_length)
      : d_(d),
        origin_(d.access(stores ? 0 : 1, d.take_space(), type.bytes(), stores)),
        stride_(d.operand_count() > 2 ? d.source(2) : d.constant(line_length)) {}

  // `elements` for each lane, of the tile that starts at `line` and `place`. Lane 4 * r + i starts at its row
  // r and column `run` * i, and the tile's rows are lines unless it is `turned`.
  Access access(int line, int place, bool turned, int run, int elements) const {
    const auto element = [](int lane, int64_t stride, int first_line, int signed_run) {
      const int row = lane / 4, column = lane % 4 * std::abs(signed_run);
      return (first_line + (signed_run < 0 ? column : row)) * stride + (signed_run < 0 ? row : column);
    };
    const Reg index = d_.compute(
        lanewise<int, uint32_t, int, int>(element),
        {special_register(d_, "%laneid"), stride_, d_.constant(line), d_.constant(turned ? -run : run)});
    const auto address = [](uint64_t base, uint64_t at, uint32_t size) { return base + at * size; };
    Access access = origin_;
    access.base = d_.compute(lanewise<uint64_t, uint64_t, uint32_t>(address),
                             {origin_.base, index, d_.constant(origin_.bytes)});
    access.offset += place * origin_.bytes;
    access.alignment = access.bytes = elements * origin_.bytes;
    return access;
  }

  // ldmatrix faults on a row that does not start on a multiple of 16 bytes.
  void require_aligned_rows() const {
    if (origin_.space != Space::shared) return;
    d_.emit([origin = origin_, stride = stride_](Warp& warp) {
      const uint64_t start = warp[origin.base].low[0] + origin.offset;
      const uint64_t pitch = warp[stride].low[0];
      if (start % model::kWidestLane == 0 && pitch * origin.bytes % model::kWidestLane == 0) return;
      throw Defect(warp.describe(0, fmt::format("loads a wmma fragment from misaligned rows: its pitch of {} "
                                                "elements and its start must be multiples of 16 bytes",
                                                pitch)));
    });
  }

 private:
  Decoder& d_;
  Access origin_;
  Reg stride_;
};

Fragment take_fragment(Decoder& d, FactorType type, std::vector<Reg> registers) {
  const auto [m, n, k] = take_shape(d);
  if (d.take("a")) return Fragment::left(type, std::move(registers), m, k);
  if (d.take("b")) return Fragment::right(type, std::move(registers), k, n);
  if (d.take_any({"c", "d"}).empty()) throw NotCovered{};
  return Fragment::sums(type.type, std::move(registers), m, n);
}

constexpr auto insert_byte = [](uint32_t lower, uint32_t value, uint32_t at) {
  return (at == 0 ? 0 : lower) | value << at;
};

}  // namespace

void transfer_fragment(Decoder& d, bool stores) {
  const bool by_columns = d.take_from<bool>({{"row", false}, {"col", true}});
  const FactorType element = take_factor_type(d);
  const Type type{element.type};
  const std::vector<Reg> registers = stores ? d.sources(1, type) : d.results();
  const Fragment fragment = take_fragment(d, element, registers);
  const bool turned = by_columns != fragment.is_transposed;
  gather_whole_warp(d);
  const Lines lines(d, type, stores, turned ? fragment.rows : fragment.columns());
  if (type.element == DType::f16 && (d.has("a") || d.has("b"))) lines.require_aligned_rows();
  const Type word{type.bytes() == 8 ? DType::u64 : DType::u32};
  const auto emit = [&](const Access& access, Type each, std::vector<Reg> words) {
    (stores ? emit_store : emit_load)(d, {access, each, std::move(words)});
  };

  const int run = fragment.run;
  std::vector<Reg> of_run;
  fragment.for_each_element([&](Reg reg, int shift, int row, int column) {
    if (turned && type.bytes() >= 4) return emit(lines.access(column, row, true, run, 1), word, {reg});
    if (turned && type.bytes() == 1) {
      const Reg byte = d.temporary();
      emit(lines.access(column, row, true, run, 1), {DType::u8}, {byte});
      d.compute(reg, lanewise<uint32_t, uint32_t, uint32_t>(insert_byte), {reg, byte, d.constant(shift)});
    } else if (turned && shift == 0) {
      emit(lines.access(column, row, false, run, run), word,
           {stores ? emit_transposition(d, d.temporary(), reg) : reg});
      if (!stores) emit_transposition(d, reg, reg);
    } else if (shift == 0) {
      of_run.push_back(reg);
    }
    if (!turned && column % run == run - 1)
      emit(lines.access(row, column + 1 - run, false, run, run), word, std::exchange(of_run, {}));
  });
  // A fragment of f16 holds everything more than once.
  for (size_t i = fragment.registers.size(); i < registers.size() && !stores; ++i)
    d.copy(registers[i], registers[i - fragment.registers.size()]);
}

}  // namespace gpumem::trace

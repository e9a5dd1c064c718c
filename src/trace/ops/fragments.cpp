// wmma.load and wmma.store of 16x16 matrices, as the requests that ptxas makes of them: one for each tile of
// 8x8, or two where a lane's pair of floats lies in different lines of memory. It joins four of those for
// shared f16 into an ldmatrix, which takes the same wavefronts.

#include <fmt/core.h>

#include "trace/ops/matrix.hpp"
#include "trace/ops/transfer.hpp"

namespace gpumem::trace {
namespace {

constexpr int kSide = 16;
constexpr int kTiles = 4;

// A matrix in memory. Its lines are rows or columns, `stride` elements apart.
class Lines {
 public:
  Lines(Decoder& d, Type type, bool stores)
      : d_(d),
        origin_(d.access(stores ? 0 : 1, d.take_space(), type.bytes(), stores)),
        stride_(d.operand_count() > 2 ? d.source(2) : d.constant(kSide)) {}

  // `elements` for each lane, of the tile that starts at `line` and `place`. Lane 4 * r + i starts at its row
  // r and column 2 * i, and the tile's rows are lines unless it is `turned`.
  Access access(int line, int place, bool turned, int elements) const {
    const auto element = [](int lane, int64_t stride, int first_line, uint32_t is_turned) {
      const int row = lane / 4, column = lane % 4 * 2;
      return (first_line + (is_turned != 0 ? column : row)) * stride + (is_turned != 0 ? row : column);
    };
    const Reg index = d_.compute(
        lanewise<int, uint32_t, int, uint32_t>(element),
        {special_register(d_, "%laneid"), stride_, d_.constant(line), d_.constant(turned ? 1 : 0)});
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

}  // namespace

void transfer_fragment(Decoder& d, bool stores) {
  const bool is_b = d.take_from<bool>({{"a", false}, {"b", true}, {"c", false}, {"d", false}});
  const bool by_columns = d.take_from<bool>({{"row", false}, {"col", true}});
  const Type type = d.take_type();
  const std::vector<Reg> registers = stores ? d.sources(1, type) : d.results();
  if (!d.take("m16n16k16") || !is_float(type.element) || type.bytes() > 4 ||
      registers.size() < kTiles * type.bytes() / 2) {
    throw NotCovered{};
  }
  gather_whole_warp(d);
  const Lines lines(d, type, stores);
  if (type.element == DType::f16 && (is_b || d.has("a"))) lines.require_aligned_rows();
  const auto emit = [&](const Access& access, std::vector<Reg> words) {
    (stores ? emit_store : emit_load)(d, {access, {}, std::move(words)});
  };

  const bool turned = by_columns != is_b;  // b is held transposed
  for (int tile = 0; tile < kTiles; ++tile) {
    int line = tile % 2 * kRows, place = tile / 2 * kRows;
    if (by_columns) std::swap(line, place);
    if (type.bytes() == 2) {
      const Reg word = registers[tile];
      emit(lines.access(line, place, false, 2),
           {turned && stores ? emit_transposition(d, d.temporary(), word) : word});
      if (turned && !stores) emit_transposition(d, word, word);
      if (!stores && registers.size() == 2 * size_t{kTiles}) d.copy(registers[tile + kTiles], word);
    } else if (turned) {
      for (int i = 0; i < 2; ++i) emit(lines.access(line + i, place, true, 1), {registers[2 * tile + i]});
    } else {
      emit(lines.access(line, place, false, 2), {registers[2 * tile], registers[2 * tile + 1]});
    }
  }
}

}  // namespace gpumem::trace

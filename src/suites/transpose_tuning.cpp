#include "suites/transpose_tuning.hpp"

#include <fmt/format.h>

#include <numeric>
#include <optional>

#include "core/units.hpp"
#include "suites/suite.hpp"
#include "transpose/geometry.hpp"

namespace gpumem {
namespace {

using namespace transpose;

struct Problem {
  BufferId out, in;
  uint64_t rows, cols, element_bytes;

  uint64_t word_bytes() const { return std::max<uint64_t>(element_bytes, 4); }
  uint64_t per_word() const { return word_bytes() / element_bytes; }
  uint64_t per_sector() const { return kSectorBytes / element_bytes; }
  uint64_t halo() const { return per_sector() - std::gcd(rows, per_sector()); }

  bool is_aligned() const { return cols * element_bytes % kVectorBytes == 0 && halo() == 0; }

  Launch launch(const std::string& kernel, std::optional<size_t> shape, uint64_t blocks, uint64_t threads,
                Argument geometry, uint64_t shared_bytes = 0) const {
    return {embedded_module("transpose"),
            fmt::format("transpose::{}<{}{}>", kernel, unsigned_type(element_bytes),
                        shape ? fmt::format(",{}", *shape) : ""),
            {blocks},
            {threads},
            {out, in, std::move(geometry)},
            shared_bytes};
  }
};

struct Cover {
  uint64_t down, across, tile_cols;

  // Tiles of at most `most_cols` columns, evened out in steps of `step`.
  Cover(const Problem& problem, uint64_t tile_rows, uint64_t most_cols, uint64_t step)
      : down(divide_up(problem.rows + problem.halo(), tile_rows)),
        across(divide_up(problem.cols, most_cols)),
        tile_cols(std::min(most_cols, round_up(divide_up(problem.cols, across), step))) {}

  uint64_t tiles() const { return down * across; }

  Tiling tiling(const Problem& problem) const {
    return {static_cast<int64_t>(problem.rows), static_cast<int64_t>(problem.cols),
            static_cast<uint32_t>(down),        static_cast<uint32_t>(across),
            static_cast<int32_t>(tile_cols),    static_cast<int32_t>(problem.halo())};
  }
};

Launch aligned(const Problem& problem) {
  constexpr uint64_t kTileBytesAcross = kAlignedVectorsAcross * kVectorBytes;
  const uint64_t tile_rows = kAlignedWordsDown * problem.per_word();
  const Cover cover(problem, tile_rows, kTileBytesAcross / problem.element_bytes, 2 * problem.per_sector());
  return problem.launch("aligned", {}, cover.tiles(), kAlignedThreads, cover.tiling(problem),
                        tile_rows * kTileBytesAcross);
}

// Takes the tile that overhangs the matrix least. Bytes cannot have the large tile: it would not fit
// registers.
Launch ragged(const Problem& problem) {
  const auto cover = [&](size_t tile) {
    const uint64_t span = problem.per_word() == 1 ? 32 : 31 * problem.per_word();
    return Cover(problem, kRaggedTiles[tile].words_down * problem.per_word(), kRaggedTiles[tile].spans * span,
                 8);
  };
  const auto area = [&](size_t tile) {
    return static_cast<double>(cover(tile).tiles()) * kRaggedTiles[tile].spans *
           kRaggedTiles[tile].words_down;
  };
  const bool bytes = problem.element_bytes == 1;
  const size_t usual = bytes ? 0 : 1;
  const size_t other = bytes ? 2 : 0;
  const size_t tile = area(other) < 0.9 * area(usual) ? other : usual;
  return problem.launch("ragged", tile, cover(tile).tiles(), kRaggedThreads, cover(tile).tiling(problem));
}

// Takes the smallest block that holds a whole piece of every run, if there is one.
std::optional<Launch> narrow(const Problem& problem) {
  const bool tall = problem.cols <= problem.rows;
  const uint64_t side = std::min(problem.rows, problem.cols);
  const uint64_t length = std::max(problem.rows, problem.cols);
  const uint64_t halo = tall ? problem.halo() : 0;
  const uint64_t sector_groups = kSectorBytes / problem.word_bytes();

  // The largest block pays only where the ragged kernel's tiles are large too.
  for (size_t size = 0; size < (problem.per_word() > 1 ? 3 : 2); ++size) {
    const StripBlock block = kStripBlocks[size];
    const uint64_t piece = 32 * block.per_lane;
    const uint64_t room = block.threads * block.vectors * kVectorBytes / problem.word_bytes() / side;
    const uint64_t halo_groups = halo > 0 ? sector_groups : 0;
    if (room < piece + halo_groups) continue;

    const uint64_t pieces = (room - halo_groups) / piece;
    // A wide matrix's rows may start inside a word, and then a run needs one word more than it has groups.
    const uint64_t groups = pieces * piece - (!tall && length % problem.per_word() != 0 ? sector_groups : 0);
    const Strip strip{static_cast<int64_t>(length),
                      static_cast<uint32_t>(side),
                      static_cast<uint32_t>(divide_up(uint64_t{1} << 31, side)),
                      static_cast<uint32_t>(groups),
                      static_cast<uint32_t>(pieces),
                      static_cast<int64_t>(halo)};
    const uint64_t staged_groups = pieces * piece + (tall ? sector_groups : 1);
    return problem.launch(tall ? "tall" : "wide", size, divide_up(length + halo, groups * problem.per_word()),
                          block.threads, strip, staged_groups * (side | 1) * problem.word_bytes());
  }
  return std::nullopt;
}

}  // namespace

Launch tuned_transpose(BufferId out, BufferId in, uint64_t rows, uint64_t cols, uint64_t element_bytes) {
  const Problem problem{out, in, rows, cols, element_bytes};
  const bool fills_aligned_tiles = problem.is_aligned() && std::min(rows, cols) >= 128;
  if (fills_aligned_tiles) return aligned(problem);
  if (std::optional<Launch> launch = narrow(problem)) return *launch;
  return problem.is_aligned() ? aligned(problem) : ragged(problem);
}

}  // namespace gpumem

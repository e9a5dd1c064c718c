#include "suites/transpose_tuning.hpp"

#include <fmt/format.h>

#include <numeric>
#include <optional>

#include "embedded/kernels.hpp"
#include "suites/suite.hpp"
#include "transpose/geometry.hpp"
#include "util/units.hpp"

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
      : down(divide_up(problem.rows, tile_rows)),
        across(divide_up(problem.cols, most_cols)),
        tile_cols(std::min(most_cols, round_up(divide_up(problem.cols, across), step))) {}

  uint64_t tiles() const { return down * across; }

  // Long bands write long runs. Where a tall matrix's rows are short and share sectors between tiles, it pays
  // more to read whole rows at about the same time.
  Tiling tiling(const Problem& problem) const {
    const uint32_t band = !problem.is_aligned() && across <= 64 && down > 256 ? 16 : 256;
    return {static_cast<int64_t>(problem.rows),
            static_cast<int64_t>(problem.cols),
            static_cast<uint32_t>(down),
            static_cast<uint32_t>(across),
            band,
            static_cast<int32_t>(tile_cols),
            static_cast<int32_t>(problem.halo())};
  }
};

Launch aligned(const Problem& problem, size_t tile) {
  const AlignedTile shape = kAlignedTiles[tile];
  const uint64_t bytes_across = shape.vectors_across * kVectorBytes;
  const uint64_t tile_rows = shape.words_down * problem.per_word();
  const Cover cover(problem, tile_rows, bytes_across / problem.element_bytes, 2 * problem.per_sector());
  return problem.launch("aligned", tile, cover.tiles(), shape.threads, cover.tiling(problem),
                        tile_rows * bytes_across);
}

Launch ragged(const Problem& problem) {
  const uint64_t span = problem.per_word() == 1 ? 32 : 31 * problem.per_word();
  const Cover cover(problem, kRaggedWordsDown * problem.per_word(), kRaggedSpans * span, 8);
  return problem.launch("ragged", {}, cover.tiles(), kRaggedThreads, cover.tiling(problem));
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

std::optional<Launch> tuned_transpose(BufferId out, BufferId in, uint64_t rows, uint64_t cols,
                                      uint64_t element_bytes, const Device& device) {
  const Problem problem{out, in, rows, cols, element_bytes};
  const uint64_t side = std::min(rows, cols);
  const uint64_t per_sm = rows * cols / device.multiprocessors;
  if (side >= 32 && per_sm < (problem.is_aligned() && element_bytes < 4 ? 4096 : 16'384)) return std::nullopt;

  const size_t aligned_tile = per_sm * element_bytes < 64 * kKiB ? 0 : 1;
  if (problem.is_aligned() && side >= 128) return aligned(problem, aligned_tile);
  if (std::optional<Launch> launch = narrow(problem)) return launch;
  return problem.is_aligned() ? aligned(problem, aligned_tile) : ragged(problem);
}

}  // namespace gpumem

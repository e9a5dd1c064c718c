#pragma once

// The block shapes of the tuned transposes, and what the host works out for each launch.

#include <cstdint>

namespace transpose {

constexpr int kSectorBytes = 32;
constexpr int kVectorBytes = 16;

// The aligned kernel's tiles: `vectors_across` of each input row, `words_down` words of each output row.
struct AlignedTile {
  int threads, vectors_across, words_down;
};
constexpr AlignedTile kAlignedTiles[] = {{256, 8, 32}, {256, 16, 64}};

// The ragged kernel's tile: two warp-wide loads across, 32 words of each output row.
constexpr int kRaggedThreads = 256;
constexpr int kRaggedSpans = 2;
constexpr int kRaggedWordsDown = 32;

// The narrow kernels' blocks. A thread moves `vectors` of the flat side, and `per_lane` words of a run at
// once.
struct StripBlock {
  int threads, vectors, per_lane;
};
constexpr StripBlock kStripBlocks[] = {{256, 4, 4}, {512, 4, 2}, {512, 6, 2}};

struct Tiling {
  int64_t rows, cols;
  uint32_t tiles_down, tiles_across;
  uint32_t band;      // the tiles that blocks walk down before they move right
  int32_t tile_cols;  // evened out, so that the last tile across is not nearly empty
  int32_t halo;       // the largest sector_shift(): how many rows a tile needs of the one above
};

// A matrix with one short side, seen as `length` lines of `side` elements that lie end to end.
struct Strip {
  int64_t length;
  uint32_t side;
  uint32_t reciprocal;  // 2^31 / side, rounded up
  uint32_t groups;      // that a block owns, each of as many lines as a word has elements
  uint32_t pieces;      // of 32 * per_lane words, that cover a block's part of one run
  int64_t halo;         // as in Tiling
};

}  // namespace transpose

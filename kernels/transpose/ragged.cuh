#pragma once

#include "transpose/words.cuh"

namespace transpose {

// For rows that start anywhere. It is the padded-tile transpose on words, with a shift at either end: loaded
// words are shifted to start at the tile's edge, and stored words to start on a sector of the output.
template <class T, int kTile>
class RaggedBlock {
  static constexpr int kSpans = kRaggedTiles[kTile].spans, kWordsDown = kRaggedTiles[kTile].words_down;
  static constexpr int kPack = kPerWord<T>, kHalo = kPerSector<T>, kWarps = kRaggedThreads / 32;
  static constexpr int kLanes = kPack == 1 ? 32 : 31;  // the last lane only lends its word to its neighbour
  static constexpr int kRows = kWordsDown * kPack;
  static constexpr int kStaged = kWordsDown + kHalo / kPack;
  static constexpr int kSteps = (kStaged + kWarps - 1) / kWarps;

 public:
  // Column c is [c % kPack][c / kPack], so that neighbouring lanes store an odd number of words apart.
  using Tile = Word<T>[kPack][kSpans * kLanes][kStaged + 1];

  // With this many words in a thread, the compiler left alone takes so many registers that two blocks fit an
  // SM.
  static constexpr int kLeastBlocks = kSteps * kSpans * kPack > 24 ? 4 : 0;

  __device__ explicit RaggedBlock(const Tiling& tiling)
      : rows_(tiling.rows),
        cols_(tiling.cols),
        corner_(corner_of_block(tiling, kRows)),
        first_row_(corner_.top == 0 ? 0 : -tiling.halo),
        height_(clipped(rows_ - corner_.top, kRows)),
        width_(clipped(cols_ - corner_.left, tiling.tile_cols)) {}

  __device__ void load(const T* in) {
    const bool at_end = corner_.top + height_ == rows_ && corner_.left + width_ + kPack > cols_;
    with_word_reader(in, rows_ * cols_, at_end, [&](auto read) {
#pragma unroll
      for (int k = 0; k < kPack; ++k) load_rows(in, k, read);
    });
  }

  __device__ void stage(Tile& tile) {
#pragma unroll
    for (int step = 0; step < kSteps; ++step) {
      const int down = step * kWarps + warp_;
#pragma unroll
      for (int span = 0; span < kSpans; ++span) {
        auto& square = loaded_[step][span];
        if constexpr (kPack > 1) {
#pragma unroll
          for (int k = 0; k < kPack; ++k) {
            square[k] =
                __funnelshift_r(square[k], __shfl_down_sync(~0U, square[k], 1), skew_[k] * 8 * sizeof(T));
          }
        }
        turn<T>(square);
#pragma unroll
        for (int k = 0; k < kPack; ++k) {
          if (lane_ < kLanes && down < kStaged) tile[k][span * kLanes + lane_][down] = square[k];
        }
      }
    }
  }

  __device__ void store(T* out, const Tile& tile) const {
    if (corner_.top > 0 && height_ == kRows) {
      store_runs(out, tile,
                 [](T* run, int at, Word<T> word) { *reinterpret_cast<Word<T>*>(run + at) = word; });
    } else {
      store_runs(out, tile,
                 [&](T* run, int at, Word<T> word) { store_clipped(run, at, first_row_, height_, word); });
    }
  }

 private:
  // Row k of each of this warp's squares. They are a whole number of words apart, and so share one skew.
  template <class Read>
  __device__ void load_rows(const T* in, int k, Read read) {
    const int row = warp_ * kPack + k - kHalo;
    const int64_t start = (corner_.top + row) * cols_ + corner_.left;
    skew_[k] = static_cast<int>(start & (kPack - 1));
    const Word<T>* word = reinterpret_cast<const Word<T>*>(in + start - skew_[k]) + lane_;
#pragma unroll
    for (int step = 0; step < kSteps; ++step, word += kWarps * cols_) {
#pragma unroll
      for (int span = 0; span < kSpans; ++span) {
        const int rows_left = (span * kLanes + lane_) * kPack - skew_[k] < width_ ? height_ - row : 0;
        if (step * kWarps * kPack < rows_left && (step > 0 || row >= first_row_)) {
          loaded_[step][span][k] = read(word + span * kLanes);
        }
      }
    }
  }

  template <class Store>
  __device__ void store_runs(T* out, const Tile& tile, Store store_word) const {
    T* run = out + (corner_.left + warp_) * rows_ + corner_.top;
#pragma unroll 4
    for (unsigned c = warp_; c < static_cast<unsigned>(width_); c += kWarps, run += kWarps * rows_) {
      const int shift = sector_shift<T>(static_cast<uint32_t>(corner_.left) + c, rows_);
      const unsigned from = kHalo - shift;
      const Word<T>* staged = &tile[c % kPack][c / kPack][from / kPack + lane_];
#pragma unroll
      for (int down = 0; down < kWordsDown; down += 32) {
        Word<T> word = staged[down];
        if constexpr (kPack > 1) {
          word = __funnelshift_r(word, staged[down + (from % kPack != 0)], from * 8 * sizeof(T));
        }
        store_word(run, (down + lane_) * kPack - shift, word);
      }
    }
  }

  const int lane_ = threadIdx.x % 32, warp_ = threadIdx.x / 32;
  const int64_t rows_, cols_;
  const TileCorner corner_;
  const int first_row_, height_, width_;  // relative to the corner
  Word<T> loaded_[kSteps][kSpans][kPack] = {};
  int skew_[kPack] = {};  // elements between a row's first aligned word and the tile's edge
};

template <class T, int kTile>
__global__ void __launch_bounds__(kRaggedThreads, RaggedBlock<T, kTile>::kLeastBlocks)
    ragged(T* __restrict__ out, const T* __restrict__ in, const Tiling tiling) {
  __shared__ typename RaggedBlock<T, kTile>::Tile tile;
  RaggedBlock<T, kTile> block(tiling);
  block.load(in);
  block.stage(tile);
  __syncthreads();
  block.store(out, tile);
}

}  // namespace transpose

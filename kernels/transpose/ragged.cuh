#pragma once

#include "transpose/words.cuh"

namespace transpose {

// For rows that start anywhere. It is the padded-tile transpose on words, with a shift at either end: loaded
// words are shifted to start at the tile's edge, and stored words to start on a sector of the output.
//
// Every run that it stores is whole sectors. So the first run of an output row begins with the end of the row
// before, and the top tiles' halo is the input's bottom rows, one column to the left. Needs a sector's worth
// of rows.
template <class T>
class RaggedBlock {
  static constexpr int kPack = kPerWord<T>, kHalo = kPerSector<T>, kWarps = kRaggedThreads / 32;
  static constexpr int kLanes = kPack == 1 ? 32 : 31;  // the last lane only lends its word to its neighbour
  static constexpr int kRows = kRaggedWordsDown * kPack;
  static constexpr int kStaged = kRaggedWordsDown + kHalo / kPack;
  static constexpr int kSteps = (kStaged + kWarps - 1) / kWarps;

 public:
  // Column c is [c % kPack][c / kPack], so that neighbouring lanes store an odd number of words apart.
  using Tile = Word<T>[kPack][kRaggedSpans * kLanes][kStaged + 1];

  // With 40 words of bytes in a thread, the compiler left alone takes so many registers that two blocks fit
  // an SM.
  static constexpr int kLeastBlocks = kPack == 4 ? 4 : 0;

  __device__ explicit RaggedBlock(const Tiling& tiling)
      : rows_(tiling.rows),
        cols_(tiling.cols),
        corner_(corner_of_block(tiling, kRows)),
        first_row_(-tiling.halo),
        height_(clipped(rows_ - corner_.top, kRows)),
        width_(clipped(cols_ - corner_.left, tiling.tile_cols)) {}

  __device__ void load(const T* in) {
    const bool at_end =
        (corner_.top == 0 || corner_.top + height_ == rows_) && corner_.left + width_ + kPack > cols_;
    with_word_reader(in, rows_ * cols_, at_end, [&](auto read) {
#pragma unroll
      for (int k = 0; k < kPack; ++k) {
        const int row = warp_ * kPack + k - kHalo;
        const int64_t start = (corner_.top + row) * cols_ + corner_.left;
        const int64_t wrap = corner_.top + row < 0 ? rows_ * cols_ - 1 : 0;
        skew_[0][k] = load_rows<0, 1>(in, start + wrap, row, k, read);
        skew_[1][k] = load_rows<1, kSteps>(in, start + kWarps * kPack * cols_, row, k, read);
      }
    });
  }

  __device__ void stage(Tile& tile) {
#pragma unroll
    for (int step = 0; step < kSteps; ++step) {
      const int down = step * kWarps + warp_;
      if (down * kPack - kHalo >= height_) break;
#pragma unroll
      for (int span = 0; span < kRaggedSpans; ++span) {
        auto& square = loaded_[step][span];
        if constexpr (kPack > 1) {
#pragma unroll
          for (int k = 0; k < kPack; ++k) {
            square[k] = __funnelshift_r(square[k], __shfl_down_sync(~0U, square[k], 1),
                                        skew_[step > 0][k] * 8 * sizeof(T));
          }
        }
        turn<T>(square);
#pragma unroll
        for (int k = 0; k < kPack; ++k) {
          if (lane_ < kLanes) tile[k][span * kLanes + lane_][down] = square[k];
        }
      }
    }
  }

  // Shifting takes instructions, so where there is any a lane stores a vector and a warp four runs at once.
  __device__ void store(T* out, const Tile& tile) const {
    constexpr int kWords = kPack > 1 ? 4 : 1, kRunLanes = kRaggedWordsDown / kWords,
                  kRuns = kRaggedThreads / kRunLanes;
    static_assert(kRuns % kPerSector<T> == 0, "all of a thread's runs have one shift");
    const int first_run = static_cast<int>(threadIdx.x / kRunLanes), down = threadIdx.x % kRunLanes * kWords;
    const int shift = sector_shift<T>(corner_.left + first_run, rows_), from = kHalo - shift;
    const int sector_end = (down * kPack / kPerSector<T> + 1) * kPerSector<T> - shift;
    if (corner_.top + sector_end > rows_) return;  // that sector goes with the next row

    T* to = out + (corner_.left + first_run) * rows_ + corner_.top + (down * kPack - shift);
    const Word<T>* staged = &tile[first_run % kPack][first_run / kPack][from / kPack + down];
#pragma unroll
    for (int c = 0; c < kRaggedSpans * kLanes * kPack; c += kRuns, to += kRuns * rows_) {
      if (first_run + c >= width_) break;
      const Word<T>* w = staged + c / kPack * (kStaged + 1);
      if constexpr (kPack == 1) {
        *to = *w;
      } else {
        const auto shifted = [&](int i, int next) {
          return __funnelshift_r(w[i], w[next], from * 8 * sizeof(T));
        };
        __stwb(reinterpret_cast<uint4*>(to),
               {shifted(0, 1), shifted(1, 2), shifted(2, 3), shifted(3, from % kPack != 0 ? 4 : 3)});
      }
    }
  }

 private:
  // Row k of this warp's squares in steps [kFrom, kTo), the first of them at in[start]. They are a whole
  // number of words apart, and so share one skew, which this gives.
  template <int kFrom, int kTo, class Read>
  __device__ int load_rows(const T* in, int64_t start, int row, int k, Read read) {
    const int skew = static_cast<int>(start & (kPack - 1));
    const Word<T>* word = reinterpret_cast<const Word<T>*>(in + start - skew) + lane_;
#pragma unroll
    for (int step = kFrom; step < kTo; ++step, word += kWarps * cols_) {
#pragma unroll
      for (int span = 0; span < kRaggedSpans; ++span) {
        const int rows_left = (span * kLanes + lane_) * kPack - skew < width_ ? height_ - row : 0;
        if (step * kWarps * kPack < rows_left && (step > 0 || row >= first_row_)) {
          loaded_[step][span][k] = read(word + span * kLanes);
        }
      }
    }
    return skew;
  }

  const int lane_ = threadIdx.x % 32, warp_ = threadIdx.x / 32;
  const int64_t rows_, cols_;
  const TileCorner corner_;
  const int first_row_, height_, width_;  // relative to the corner
  Word<T> loaded_[kSteps][kRaggedSpans][kPack] = {};
  int skew_[2][kPack] =
      {};  // elements from a row's first aligned word to the tile's edge: first step, and the rest
};

template <class T>
__global__ void __launch_bounds__(kRaggedThreads, RaggedBlock<T>::kLeastBlocks)
    ragged(T* __restrict__ out, const T* __restrict__ in, const Tiling tiling) {
  __shared__ typename RaggedBlock<T>::Tile tile;
  RaggedBlock<T> block(tiling);
  block.load(in);
  block.stage(tile);
  __syncthreads();
  block.store(out, tile);

  // The end of the last row has no row after it to go with.
  if (const int back = static_cast<int>(threadIdx.x);
      blockIdx.x == 0 && back < sector_shift<T>(tiling.cols, tiling.rows)) {
    const int64_t last = tiling.rows * tiling.cols - 1;
    out[last - back] = in[last - back * tiling.cols];
  }
}

}  // namespace transpose

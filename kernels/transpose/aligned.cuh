#pragma once

#include "transpose/words.cuh"

namespace transpose {

// For input rows of whole vectors and output rows of whole sectors: 16 bytes an instruction both ways.
// Takes the tile's size in dynamic shared memory.
template <class T, int kTile>
__global__ void __launch_bounds__(kAlignedTiles[kTile].threads)
    aligned(T* __restrict__ out, const T* __restrict__ in, const Tiling tiling) {
  using Words = Vector<Word<T>>;
  constexpr AlignedTile kShape = kAlignedTiles[kTile];
  constexpr int kPack = kPerWord<T>, kPerVector = Vector<T>::kSize;
  constexpr int kRows = kShape.words_down * kPack, kVectorsDown = kRows / kPerVector;
  constexpr int kSteps = kShape.vectors_across * kShape.words_down / kShape.threads;

  // The tile is held already transposed. Lanes that store side by side are a vector's worth of columns apart,
  // which would be the same banks; the XOR spreads them and keeps each vector whole.
  extern __shared__ uint4 dynamic_shared[];
  const auto staged = [](unsigned col, unsigned down) -> Words& {
    return reinterpret_cast<Words*>(dynamic_shared)[col * kVectorsDown + (down ^ (col / kPerVector % 8))];
  };

  const auto [top, left] = corner_of_block(tiling, kRows);
  const unsigned height = clipped(tiling.rows - top, kRows),
                 width = clipped(tiling.cols - left, tiling.tile_cols);
  in += top * tiling.cols + left;
  out += left * tiling.rows + top;

  const unsigned col = threadIdx.x % kShape.vectors_across * kPerVector;
  const auto word_down = [&](int step) {
    return (step * kShape.threads + threadIdx.x) / kShape.vectors_across;
  };

  // Every load is issued before any is used.
  Words loaded[kSteps][kPack] = {};
#pragma unroll
  for (int step = 0; step < kSteps; ++step) {
    const unsigned row = word_down(step) * kPack;
#pragma unroll
    for (int k = 0; k < kPack; ++k) {
      if (row < height && col < width) {
        loaded[step][k] = *reinterpret_cast<const Words*>(in + (row + k) * tiling.cols + col);
      }
    }
  }

#pragma unroll
  for (int step = 0; step < kSteps; ++step) {
    const unsigned down = word_down(step);
#pragma unroll
    for (int w = 0; w < Words::kSize; ++w) {
      Word<T> square[kPack];
#pragma unroll
      for (int k = 0; k < kPack; ++k) square[k] = loaded[step][k].at[w];
      turn<T>(square);
#pragma unroll
      for (int k = 0; k < kPack; ++k) {
        staged(col + w * kPack + k, down / Words::kSize).at[down % Words::kSize] = square[k];
      }
    }
  }
  __syncthreads();

#pragma unroll
  for (int step = 0; step < kSteps * kPack; ++step) {
    const unsigned c = (step * kShape.threads + threadIdx.x) / kVectorsDown,
                   down = threadIdx.x % kVectorsDown;
    if (c < width && down * kPerVector < height)
      reinterpret_cast<Words*>(out + c * tiling.rows)[down] = staged(c, down);
  }
}

}  // namespace transpose

#pragma once

// What all the products share: which elements a thread brings into shared memory, and which it computes.

#include <cstdint>

#include "gemm/shapes.hpp"

namespace gemm {

// C (m x n) = A (m x k) B (k x n), all row-major.
struct Product {
  float* c;
  const float *a, *b;
  int m, n, k;
};

template <int kShape>
struct Geometry {
  static constexpr Shape kOf = kShapes[kShape];
  static constexpr int kRows = kOf.rows, kCols = kOf.cols, kDepth = kOf.depth, kStages = kOf.stages;
  static constexpr int kThreadRows = kOf.thread_rows, kThreadCols = kOf.thread_cols;
  static constexpr int kThreads = kOf.threads(), kSmBlocks = kOf.sm_blocks, kPitch = kOf.a_pitch();

  // kDepth columns of A, transposed, and as many rows of B.
  struct alignas(16) Slice {
    float a[kDepth][kPitch], b[kDepth][kCols];
  };

  static __device__ Slice* slices() {
    extern __shared__ float4 dynamic_shared[];
    return reinterpret_cast<Slice*>(dynamic_shared);
  }

  // Blocks go down a band of tile rows before they move right, so that those that run together share A and B
  // in L2.
  __device__ explicit Geometry(const Product& p) {
    constexpr unsigned kBand = 8;
    const unsigned down = (p.m - 1) / kRows + 1, across = (p.n - 1) / kCols + 1;
    const unsigned band_top = blockIdx.x / (kBand * across) * kBand, within = blockIdx.x % (kBand * across);
    const unsigned band_height = min(kBand, down - band_top);
    top = (band_top + within % band_height) * kRows;
    left = within / band_height * kCols;
    height = p.m - top;
    width = p.n - left;
  }

  __device__ bool is_whole() const { return height >= kRows && width >= kCols; }

  int top, left;
  int height, width;  // of what is left of C from there
};

// Walks along K. Lanes take neighbouring words, so no row needs to be aligned. Where K is no multiple of the
// depth the first slice is the short one, so that the main loop need not check.
template <class G>
class Feed {
  static constexpr int kRowsAtOnce = G::kThreads / 8, kWarps = G::kThreads / 32;

 public:
  static constexpr int kWords =
      G::kDepth * (G::kRows + G::kCols) / G::kThreads;  // of a slice, for each thread

  __device__ Feed(const Product& p, const G& tile)
      : slices((p.k - 1) / G::kDepth + 1),
        k_(p.k),
        n_(p.n),
        missing_(G::kDepth - 1 - (p.k - 1) % G::kDepth),
        height_(tile.height - a_row_),
        width_(tile.width - b_col_),
        a_(p.a + int64_t{tile.top + a_row_} * p.k + (a_depth_ - missing_)),
        b_(p.b + int64_t{b_depth_ - missing_} * p.n + (tile.left + b_col_)) {}

  // Calls move(word, place in `slice`, source, is inside the matrix) for each of this thread's words.
  template <bool kWhole, bool kFirst = false, class Move>
  __device__ void visit(typename G::Slice& slice, Move move) const {
    int word = 0;
#pragma unroll
    for (int row = 0; row < G::kRows; row += kRowsAtOnce) {
#pragma unroll
      for (int depth = 0; depth < G::kDepth; depth += 8) {
        move(word++, slice.a[a_depth_ + depth][a_row_ + row], a_ + int64_t{row} * k_ + depth,
             (kWhole || row < height_) && (!kFirst || a_depth_ + depth >= missing_));
      }
    }
#pragma unroll
    for (int depth = 0; depth < G::kDepth; depth += kWarps) {
#pragma unroll
      for (int col = 0; col < G::kCols; col += 32) {
        move(word++, slice.b[b_depth_ + depth][b_col_ + col], b_ + int64_t{depth} * n_ + col,
             (kWhole || col < width_) && (!kFirst || b_depth_ + depth >= missing_));
      }
    }
  }

  __device__ void advance() {
    a_ += G::kDepth;
    b_ += int64_t{G::kDepth} * n_;
  }

  const int slices;

 private:
  const int a_depth_ = threadIdx.x % 8, a_row_ = threadIdx.x / 8;
  const int b_depth_ = threadIdx.x / 32, b_col_ = threadIdx.x % 32;
  const int k_, n_, missing_, height_, width_;
  const float *a_, *b_;
};

// A thread's part of C, in registers: squares of 4 x 4 that interleave with those of a warp's 4 x 8 lanes.
template <class G>
class Results {
  static constexpr int kRows = G::kThreadRows, kCols = G::kThreadCols;
  static constexpr int kWarpsAcross = G::kCols / (8 * kCols);

 public:
  // One step of K: kRows + kCols words from shared memory feed kRows * kCols multiply-adds.
  struct Operands {
    float a[kRows], b[kCols];
  };

  __device__ Operands operands(const typename G::Slice& slice, int depth) const {
    Operands read;
#pragma unroll
    for (int i = 0; i < kRows; i += 4) unpack(&read.a[i], slice.a[depth][row_ + 4 * i]);
#pragma unroll
    for (int j = 0; j < kCols; j += 4) unpack(&read.b[j], slice.b[depth][col_ + 8 * j]);
    return read;
  }

  // Back and forth, so that each multiply-add shares an operand with the last, which then needs no register
  // read.
  __device__ void add(const Operands& x) {
#pragma unroll
    for (int j = 0; j < kCols; ++j) {
#pragma unroll
      for (int step = 0; step < kRows; ++step) {
        const int i = j % 2 == 1 ? kRows - 1 - step : step;
        sums_[i][j] = fmaf(x.a[i], x.b[j], sums_[i][j]);
      }
    }
  }

  // Adding zero copies a sum. Stored as they are, four sums would have to sit in neighbouring registers, and
  // the main loop would lose up to a sixth of its speed to conflicts between register banks.
  __device__ void store(const Product& p, const G& tile) const {
#pragma unroll
    for (int i = 0; i < kRows; ++i) {
      const int row = row_ + i / 4 * 16 + i % 4;
      if (row >= tile.height) return;
      float* line = p.c + int64_t{tile.top + row} * p.n + tile.left;
#pragma unroll
      for (int j = 0; j < kCols; j += 4) {
        const int col = col_ + 8 * j;
        const float* sum = &sums_[i][j];
        if (p.n % 4 == 0) {
          if (col < tile.width)
            reinterpret_cast<float4&>(line[col]) = {sum[0] + 0, sum[1] + 0, sum[2] + 0, sum[3] + 0};
          continue;
        }
#pragma unroll
        for (int w = 0; w < 4; ++w) {
          if (col + w < tile.width) line[col + w] = sum[w];
        }
      }
    }
  }

 private:
  static __device__ void unpack(float* to, const float& first) {
    const float4 vector = reinterpret_cast<const float4&>(first);
    to[0] = vector.x, to[1] = vector.y, to[2] = vector.z, to[3] = vector.w;
  }

  // Lane ^ 2 reads the same A and lane ^ 1 the same B, which halves the wavefronts of a 16-byte load.
  const int lane_ = threadIdx.x % 32, warp_ = threadIdx.x / 32;
  const int row_ = warp_ / kWarpsAcross * 4 * kRows + (lane_ / 16 * 2 + lane_ % 2) * 4;
  const int col_ = warp_ % kWarpsAcross * 8 * kCols + lane_ / 2 % 8 * 4;
  float sums_[kRows][kCols] = {};
};

}  // namespace gemm

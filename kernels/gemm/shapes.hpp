#pragma once

namespace gemm {

// A block computes rows x cols of C, `depth` steps of K at a time, and a thread thread_rows x thread_cols of
// that.
struct Shape {
  int rows, cols, depth;
  int thread_rows, thread_cols;
  int stages;     // slices of A and B that the cp.async kernel holds at once
  int sm_blocks;  // that must fit an SM, which bounds the registers
  int speed;      // with every SM busy, for choosing among shapes: about the TFLOP/s of an H100

  constexpr int threads() const { return rows / thread_rows * (cols / thread_cols); }

  // A is held transposed, and 4 more words a row spread a warp's 8 x 4 stores over all banks.
  constexpr int a_pitch() const { return rows + 4; }
  constexpr int slice_bytes() const { return 4 * depth * (a_pitch() + cols); }
};

// The first is the classic that the three plain variants share. `tuned` chooses among all.
constexpr Shape kShapes[] = {{128, 128, 8, 8, 8, 3, 2, 50},
                             {128, 256, 8, 8, 16, 4, 1, 52},
                             {64, 128, 16, 8, 8, 3, 4, 47},
                             {32, 64, 16, 4, 4, 3, 4, 38}};

}  // namespace gemm

#pragma once

// Takes `tiles` tiles through a ring of kStages buffers, calling visit(this tile's buffer, the last tile's,
// tiles left with this one). Unrolled by the ring's length, so that every buffer's address is a constant.
template <int kStages, class Visit>
__device__ void go_round(int tiles, Visit visit) {
  for (int left = tiles; left > 0; left -= kStages) {
#pragma unroll
    for (int stage = 0; stage < kStages; ++stage) {
      if (stage >= left) return;
      visit(stage, (stage + kStages - 1) % kStages, left - stage);
    }
  }
}

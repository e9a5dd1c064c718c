#pragma once

// Takes `tiles` tiles through a ring of kStages buffers, calling visit(buffer, rounds so far) for each.
// Unrolled by the ring's length, so that every buffer's address is a constant.
template <int kStages, class Visit>
__device__ void go_round(int tiles, Visit visit) {
  for (int left = tiles, round = 0; left > 0; left -= kStages, ++round) {
#pragma unroll
    for (int stage = 0; stage < kStages; ++stage) {
      if (stage >= left) return;
      visit(stage, round);
    }
  }
}

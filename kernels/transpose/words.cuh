#pragma once

// The tuned transposes move whole words, whatever the element: a thread that loads single bytes cannot keep
// enough of them in flight to fill the memory bus.

#include <cstdint>
#include <type_traits>

#include "transpose/geometry.hpp"

namespace transpose {

template <class T>
using Word = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;

template <class T>
constexpr int kPerWord = sizeof(T) < 4 ? 4 / sizeof(T) : 1;

template <class T>
constexpr int kPerSector = kSectorBytes / sizeof(T);

// What one thread moves with one instruction at most.
template <class T>
struct alignas(kVectorBytes) Vector {
  static constexpr int kSize = kVectorBytes / sizeof(T);
  T at[kSize];
};

// Transposes the square of elements that kPerWord words hold, in registers.
template <class T>
__device__ void turn(Word<T> (&w)[kPerWord<T>]) {
  if constexpr (sizeof(T) == 1) {
    const uint32_t left_top = __byte_perm(w[0], w[1], 0x5140), left_bottom = __byte_perm(w[2], w[3], 0x5140);
    const uint32_t right_top = __byte_perm(w[0], w[1], 0x7362),
                   right_bottom = __byte_perm(w[2], w[3], 0x7362);
    w[0] = __byte_perm(left_top, left_bottom, 0x5410);
    w[1] = __byte_perm(left_top, left_bottom, 0x7632);
    w[2] = __byte_perm(right_top, right_bottom, 0x5410);
    w[3] = __byte_perm(right_top, right_bottom, 0x7632);
  } else if constexpr (sizeof(T) == 2) {
    const uint32_t left = __byte_perm(w[0], w[1], 0x5410);
    w[1] = __byte_perm(w[0], w[1], 0x7632);
    w[0] = left;
  }
}

template <class T>
__device__ T element_of(Word<T> word, int k) {
  return static_cast<T>(word >> (8 * sizeof(T) * k));
}

template <class T>
__device__ Word<T> placed(T element, int k) {
  return Word<T>{element} << (8 * sizeof(T) * k);
}

// The hint has L2 fetch whole pieces of 256 bytes, which DRAM serves best. The tile to the right needs the
// rest.
template <class W>
__device__ W load_word(const W* word) {
#if __CUDA_ARCH__ >= 800
  W value;
  if constexpr (sizeof(W) == 4) asm("ld.global.nc.L2::256B.u32 %0, [%1];" : "=r"(value) : "l"(word));
  if constexpr (sizeof(W) == 8) asm("ld.global.nc.L2::256B.u64 %0, [%1];" : "=l"(value) : "l"(word));
  return value;
#else
  return __ldg(word);
#endif
}

// Calls body(read), where read() loads an aligned word of `array` and touches no byte past its end. Only the
// blocks that `may_reach_end` pay for the check.
template <class T, class Body>
__device__ void with_word_reader(const T* array, int64_t count, bool may_reach_end, Body body) {
  const int cut = count & (kPerWord<T> - 1);
  if (cut == 0 || !may_reach_end) return body([](const Word<T>* word) { return load_word(word); });

  const T* tail = array + count - cut;
  Word<T> last = 0;
#pragma unroll
  for (int k = 0; k < kPerWord<T> - 1; ++k) last |= placed(k < cut ? tail[k] : T{0}, k);
  body([&](const Word<T>* word) {
    return word == reinterpret_cast<const Word<T>*>(tail) ? last : load_word(word);
  });
}

// Stores the elements of `word` at run[at], run[at + 1], ... as far as those lie in [begin, end).
template <class T>
__device__ void store_clipped(T* run, int at, int begin, int end, Word<T> word) {
  if (at >= begin && at + kPerWord<T> <= end) {
    *reinterpret_cast<Word<T>*>(run + at) = word;
  } else if (kPerWord<T> > 1 && at < end) {
#pragma unroll
    for (int k = 0; k < kPerWord<T>; ++k) {
      if (at + k >= begin && at + k < end) run[at + k] = element_of<T>(word, k);
    }
  }
}

// How much of `remaining` a tile of `extent` covers, as an int.
__device__ inline int clipped(int64_t remaining, int extent) {
  return remaining < extent ? static_cast<int>(remaining) : extent;
}

// Output rows start anywhere in a sector, and sectors that two blocks each write a part of cost a quarter
// of the bandwidth. So a tile's run in output row `c` begins this many elements early, where its sector does.
template <class T>
__device__ int sector_shift(uint32_t c, int64_t rows) {
  return static_cast<int>(c * static_cast<uint32_t>(rows) % kPerSector<T>);
}

struct TileCorner {
  int64_t top, left;
};

// Consecutive blocks walk down the input, so that together they write long runs. They turn at the end of a
// band, so that the tile to the right runs while the sectors that both need are still in L2.
__device__ inline TileCorner corner_of_block(const Tiling& tiling, int tile_rows) {
  const uint32_t band_tiles = min(tiling.band, tiling.tiles_down) * tiling.tiles_across;
  const uint32_t band_top = blockIdx.x / band_tiles * tiling.band, within = blockIdx.x % band_tiles;
  const uint32_t height = min(tiling.band, tiling.tiles_down - band_top);
  return {int64_t{band_top + within % height} * tile_rows, int64_t{within / height} * tiling.tile_cols};
}

}  // namespace transpose

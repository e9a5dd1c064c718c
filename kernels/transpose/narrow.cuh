#pragma once

// A square tile of a matrix with three columns is nearly empty. These kernels stage whole lines instead: one
// side is then a flat stream of vectors, and the other a few long runs.

#include "transpose/words.cuh"

namespace transpose {

// A block's lines in dynamic shared memory. Lanes that gather a run are one group of lines apart, so a group
// is padded to an odd number of words.
template <class T>
class StagedLines {
  static constexpr uint32_t kPack = kPerWord<T>;

 public:
  __device__ explicit StagedLines(const Strip& strip) : side_(strip.side), reciprocal_(strip.reciprocal) {}

  __device__ uint32_t pitch() const { return (side_ | 1) * kPack; }  // of a group, in elements
  __device__ uint32_t over_side(uint32_t n) const { return __umulhi(2 * n, reciprocal_); }

  __device__ Word<T>& flat_word(uint32_t index) const {
    return words()[index + __umulhi(index, side_ % 2 == 0 ? 2 * reciprocal_ : 0)];
  }
  __device__ T& flat_element(uint32_t index) const {
    return reinterpret_cast<T*>(&flat_word(index / kPack))[index % kPack];
  }

  // `line` counts on from the start of `group`, and may pass its end.
  __device__ T& element(uint32_t group, uint32_t line, uint32_t place) const {
    const uint32_t padding = pitch() - side_ * kPack;
    return reinterpret_cast<T*>(words())[group * pitch() + place + line * side_ + line / kPack * padding];
  }

 private:
  static __device__ Word<T>* words() {
    extern __shared__ uint4 dynamic_shared[];
    return reinterpret_cast<Word<T>*>(dynamic_shared);
  }

  uint32_t side_, reciprocal_;
};

// Few columns: the input is the flat side. Staging starts a sector's worth of lines above the block's own.
template <class T, int kBlock>
__global__ void __launch_bounds__(kStripBlocks[kBlock].threads)
    tall(T* __restrict__ out, const T* __restrict__ in, const Strip strip) {
  using Words = Vector<Word<T>>;
  constexpr StripBlock kShape = kStripBlocks[kBlock];
  constexpr int kPack = kPerWord<T>, kHalo = kPerSector<T>, kPerVector = Vector<T>::kSize;
  const StagedLines<T> staged(strip);

  const int owned = strip.groups * kPack;
  const int64_t top = int64_t{blockIdx.x} * owned;
  const int height = clipped(strip.length - top, owned),
            first_row = top == 0 ? 0 : -static_cast<int>(strip.halo);
  const T* flat = in + (top - kHalo) * strip.side;
  const unsigned begin = (kHalo + first_row) * strip.side / kPerVector + threadIdx.x;
  const unsigned elements = (kHalo + height) * strip.side, end = elements / kPerVector;

  Words loaded[kShape.vectors] = {};
#pragma unroll
  for (int step = 0; step < kShape.vectors; ++step) {
    const unsigned v = begin + step * kShape.threads;
    if (v < end) loaded[step] = reinterpret_cast<const Words*>(flat)[v];
  }
#pragma unroll
  for (int step = 0; step < kShape.vectors; ++step) {
    const unsigned v = begin + step * kShape.threads;
#pragma unroll
    for (int w = 0; w < Words::kSize; ++w) {
      if (v < end) staged.flat_word(v * Words::kSize + w) = loaded[step].at[w];
    }
  }
  if (const unsigned i = end * kPerVector + threadIdx.x; i < elements) staged.flat_element(i) = flat[i];
  __syncthreads();

#pragma unroll 2
  for (unsigned item = threadIdx.x / 32; item < strip.side * strip.pieces; item += kShape.threads / 32) {
    const unsigned piece = staged.over_side(item), c = item - piece * strip.side;
    const int shift = sector_shift<T>(c, strip.length);
    T* run = out + c * strip.length + top;
#pragma unroll
    for (int j = 0; j < kShape.per_lane; ++j) {
      const unsigned group = (piece * kShape.per_lane + j) * 32 + threadIdx.x % 32;
      if (group >= strip.groups) break;
      Word<T> word = 0;
#pragma unroll
      for (int k = 0; k < kPack; ++k) word |= placed(staged.element(group, kHalo - shift + k, c), k);
      store_clipped(run, group * kPack - shift, first_row, height, word);
    }
  }
}

// Few rows: the output is the flat side. Staging starts one group early, since a row's first aligned word
// may.
template <class T, int kBlock>
__global__ void __launch_bounds__(kStripBlocks[kBlock].threads)
    wide(T* __restrict__ out, const T* __restrict__ in, const Strip strip) {
  using Words = Vector<Word<T>>;
  constexpr StripBlock kShape = kStripBlocks[kBlock];
  constexpr int kPack = kPerWord<T>, kPerVector = Vector<T>::kSize, kPerLane = kShape.per_lane;
  constexpr int kItems = kShape.vectors * Words::kSize / kPerLane, kWarps = kShape.threads / 32;
  const StagedLines<T> staged(strip);

  const int owned = strip.groups * kPack;
  const int64_t left = int64_t{blockIdx.x} * owned;
  const int width = clipped(strip.length - left, owned);

  Word<T> loaded[kItems][kPerLane] = {};
  const auto for_each_item = [&](auto visit) {
#pragma unroll
    for (int i = 0; i < kItems; ++i) {
      const unsigned item = i * kWarps + threadIdx.x / 32;
      const unsigned piece = staged.over_side(item), r = item - piece * strip.side;
      const unsigned skew = r * static_cast<unsigned>(strip.length) % kPack;
      if (piece < strip.pieces) visit(loaded[i], r, piece * kPerLane * 32 + threadIdx.x % 32, skew);
    }
  };
  with_word_reader(in, strip.length * strip.side, left + width + kPack > strip.length, [&](auto read) {
    for_each_item([&](auto& words, unsigned r, unsigned group, unsigned skew) {
      const auto* run = reinterpret_cast<const Word<T>*>(in + left + r * strip.length - skew) + group;
#pragma unroll
      for (int j = 0; j < kPerLane; ++j) {
        if ((group + j * 32) * kPack < width + skew) words[j] = read(run + j * 32);
      }
    });
  });
  for_each_item([&](auto& words, unsigned r, unsigned group, unsigned skew) {
#pragma unroll
    for (int k = 0; k < kPack; ++k) {
      T* first = &staged.element(group, kPack - skew + k, r);
#pragma unroll
      for (int j = 0; j < kPerLane; ++j) first[j * 32 * staged.pitch()] = element_of<T>(words[j], k);
    }
  });
  __syncthreads();

  T* flat = out + left * strip.side;
  const unsigned elements = width * strip.side, end = elements / kPerVector;
#pragma unroll
  for (int step = 0; step < kShape.vectors; ++step) {
    const unsigned v = step * kShape.threads + threadIdx.x;
    if (v >= end) break;
    Words words;
#pragma unroll
    for (int w = 0; w < Words::kSize; ++w) words.at[w] = staged.flat_word(strip.side + v * Words::kSize + w);
    reinterpret_cast<Words*>(flat)[v] = words;
  }
  if (const unsigned i = end * kPerVector + threadIdx.x; i < elements) {
    flat[i] = staged.flat_element(strip.side * kPack + i);
  }
}

}  // namespace transpose

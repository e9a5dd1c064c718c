// Fills and compares buffers where they lie. The arithmetic is in experiment/elements.hpp and
// element_values.hpp.

#include "experiment/element_values.hpp"

using gpumem::Digest;
using gpumem::DType;
using gpumem::Pattern;
using gpumem::Region;
using gpumem::Tolerance;

namespace {

template <class Visit>
__device__ void for_each_index(uint64_t count, Visit visit) {
  const uint64_t threads = uint64_t{gridDim.x} * blockDim.x;
#pragma unroll 4
  for (uint64_t i = uint64_t{blockIdx.x} * blockDim.x + threadIdx.x; i < count; i += threads) visit(i);
}

// Lowers `*first` to the least offset that `probe` gives.
template <class Probe>
__device__ void find_first(unsigned long long* first, uint64_t count, Probe probe) {
  uint64_t least = gpumem::kNowhere;
  for_each_index(count, [&](uint64_t i) { least = min(least, probe(i)); });
  if (least < *first) atomicMin(first, least);
}

template <class T>
__device__ void add_of_warp(T* sum, T mine) {
  for (int gap = 16; gap > 0; gap /= 2) mine += __shfl_down_sync(~0U, mine, gap);
  if (threadIdx.x % 32 == 0) atomicAdd(sum, mine);
}

}  // namespace

__global__ void fill(Region region, Pattern pattern) {
  for_each_index(region.words(), [&](uint64_t i) { fill_word(region, pattern, i); });
}

__global__ void compare_with_pattern(unsigned long long* first, Region actual, Pattern expected) {
  find_first(first, actual.words(),
             [&](uint64_t i) { return differing_byte(actual, i, pattern_word(expected, i)); });
}

__global__ void compare_exactly(unsigned long long* first, Region actual, Region expected) {
  find_first(first, actual.words(), [&](uint64_t i) { return differing_byte(actual, i, *expected.word(i)); });
}

__global__ void compare_within(unsigned long long* first, Region actual, Region expected,
                               Tolerance tolerance) {
  find_first(first, actual.bytes / size_of(tolerance.type),
             [&](uint64_t i) { return distant_element(actual, expected, tolerance, i); });
}

__global__ void count_magnitudes(unsigned long long* bins, Region array, DType type) {
  __shared__ unsigned of_block[gpumem::kBins];
  for (unsigned bin = threadIdx.x; bin < gpumem::kBins; bin += blockDim.x) of_block[bin] = 0;
  __syncthreads();
  for_each_index(array.bytes / size_of(type),
                 [&](uint64_t i) { atomicAdd(&of_block[gpumem::bin_of(element_at(type, array, i))], 1); });
  __syncthreads();
  for (unsigned bin = threadIdx.x; bin < gpumem::kBins; bin += blockDim.x) {
    if (of_block[bin] != 0) atomicAdd(&bins[bin], of_block[bin]);
  }
}

__global__ void take_digest(Digest* digest, Region array, DType type, double scale) {
  Digest mine;
  for_each_index(array.bytes / size_of(type), [&](uint64_t i) { add_element(mine, type, array, i, scale); });
  add_of_warp<unsigned long long>(reinterpret_cast<unsigned long long*>(&digest->hash), mine.hash);
  for (int i = 0; i < 2 * Digest::kSums; ++i) add_of_warp(&digest->sums[i], mine.sums[i]);
}

// Its time is what any launch costs.
__global__ void nothing() {}

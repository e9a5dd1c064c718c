// Fills and compares buffers where they lie. The arithmetic is in core/elements.hpp.

#include "core/elements.hpp"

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

__global__ void sum_of_squares(double* sum, Region array, DType type) {
  double mine = 0;
  for_each_index(array.bytes / size_of(type), [&](uint64_t i) { mine += finite_square(type, array, i); });
  for (int gap = 16; gap > 0; gap /= 2) mine += __shfl_down_sync(~0U, mine, gap);
  if (threadIdx.x % 32 == 0) atomicAdd(sum, mine);
}

// Its time is what any launch costs.
__global__ void nothing() {}

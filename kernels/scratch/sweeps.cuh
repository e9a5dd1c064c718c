#pragma once

// The work on one column, wherever `temporary(array, level)` lives.
//
// Levels go in batches whose loads all come before their stores. Left to itself, the assembler arranges that
// for some kinds of memory and not for others, and the comparison would be one of schedules.

#include <type_traits>

#include "scratch/columns.hpp"

namespace scratch {

__device__ inline uint64_t own_column() { return uint64_t{blockIdx.x} * blockDim.x + threadIdx.x; }

// One link of the chain of dependencies.
__device__ inline float mix(float carried, float value) { return fmaf(carried, 0.5F, value); }

// Calls visit(first, size) for whole batches, and then for each level that is left. `size` is a constant.
template <int kSize, class Visit>
__device__ void in_batches(int levels, Visit visit) {
  int first = 0;
#pragma unroll 1
  for (; first + kSize <= levels; first += kSize) visit(first, std::integral_constant<int, kSize>{});
#pragma unroll 1
  for (; first < levels; ++first) visit(first, std::integral_constant<int, 1>{});
}

// Both sweeps take a pointer to the column's first level, and give what they carry out of it.
template <int kArrays, int kSize, class Temporary>
__device__ float sweep_down(const float* in, Columns columns, float carried, Temporary temporary) {
  in_batches<kSize>(columns.levels, [&](int first, auto size) {
    float values[size.value];
#pragma unroll
    for (int k = 0; k < size.value; ++k) values[k] = in[(first + k) * columns.count];
#pragma unroll
    for (int k = 0; k < size.value; ++k) {
#pragma unroll
      for (int array = 0; array < kArrays; ++array)
        temporary(array, first + k) = carried = mix(carried, values[k]);
    }
  });
  return carried;
}

template <int kArrays, int kSize, class Temporary>
__device__ float sweep_up(float* out, Columns columns, float carried, Temporary temporary) {
  in_batches<kSize>(columns.levels, [&](int done, auto size) {
    const int last = columns.levels - 1 - done;
    float values[size.value];
#pragma unroll
    for (int k = 0; k < size.value; ++k) {
#pragma unroll
      for (int array = 0; array < kArrays; ++array) carried = mix(carried, temporary(array, last - k));
      values[k] = carried;
    }
#pragma unroll
    for (int k = 0; k < size.value; ++k) out[(last - k) * columns.count] = values[k];
  });
  return carried;
}

template <int kArrays, int kSize = kBatch, class Temporary>
__device__ void sweep_column(float* out, const float* in, Columns columns, Temporary temporary) {
  if (own_column() >= columns.count) return;
  sweep_down<kArrays, kSize>(in + own_column(), columns, 0, temporary);
  sweep_up<kArrays, kSize>(out + own_column(), columns, 0, temporary);
}

}  // namespace scratch

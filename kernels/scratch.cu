// Each thread owns one column of a grid, as in the physics of a weather model. On its way down it fills
// kArrays temporary arrays, and on its way up it uses them. Every step depends on the last. The kernels
// differ only in where `temporary(array, level)` lives.

#include "instantiate.cuh"
#include "scratch/sweeps.cuh"

namespace scratch {

extern __shared__ float pool[];

// An array that is indexed at run time goes to local memory: global memory, interleaved by lane so that it is
// coalesced, and written back by L1 only when it must make room.
template <int kArrays, int kMostLevels>
__global__ void local(float* __restrict__ out, const float* __restrict__ in, Columns columns) {
  float arrays[kArrays][kMostLevels];
  sweep_column<kArrays>(out, in, columns,
                        [&](int array, int level) -> float& { return arrays[array][level]; });
}

// [array][level][column] is coalesced too. But every store goes through to L2, and each column has memory of
// its own, where local memory is reused by the next block.
template <int kArrays>
__global__ void global_by_level(float* __restrict__ out, const float* __restrict__ in, Columns columns,
                                float* __restrict__ arrays) {
  sweep_column<kArrays>(out, in, columns, [&](int array, int level) -> float& {
    return arrays[(array * columns.levels + level) * columns.count + own_column()];
  });
}

// [array][column][level] is the order that suits a CPU. Here each lane of a request has a sector of its own.
template <int kArrays>
__global__ void global_by_column(float* __restrict__ out, const float* __restrict__ in, Columns columns,
                                 float* __restrict__ arrays) {
  sweep_column<kArrays>(out, in, columns, [&](int array, int level) -> float& {
    return arrays[(array * columns.count + own_column()) * columns.levels + level];
  });
}

// [array][thread][level] puts lanes `levels` words apart: gcd(72, 32) = 8 of them meet in each bank.
template <int kArrays>
__global__ void shared_by_thread(float* __restrict__ out, const float* __restrict__ in, Columns columns) {
  sweep_column<kArrays>(out, in, columns, [&](int array, int level) -> float& {
    return pool[(array * blockDim.x + threadIdx.x) * columns.levels + level];
  });
}

// [level][array][thread] gives each lane a bank of its own.
template <int kArrays>
__device__ float& by_level(int array, int level) {
  return pool[(level * kArrays + array) * blockDim.x + threadIdx.x];
}

// Free of conflicts, but 5 arrays x 72 levels x 64 threads x 4 bytes = 92,160 leave room for few blocks.
template <int kArrays>
__global__ void shared_by_level(float* __restrict__ out, const float* __restrict__ in, Columns columns) {
  sweep_column<kArrays>(out, in, columns, by_level<kArrays>);
}

struct Nowhere {
  __device__ Nowhere& operator=(float /*dropped*/) { return *this; }
};

// Trades arithmetic for room. A first descent keeps only what it carries into each window of levels, and
// parks that in the output. The ascent then computes one window's temporaries again, just before their use.
template <int kArrays>
__global__ void shared_windows(float* __restrict__ out, const float* __restrict__ in, Columns columns,
                               int window_levels) {
  if (own_column() >= columns.count) return;
  const auto start = [&](int level) { return level * columns.count + own_column(); };
  const auto window = [&](int level) {
    return Columns{columns.count, min(window_levels, columns.levels - level)};
  };

  int level = 0;
  float down = 0, up = 0;
  for (; level + window_levels < columns.levels; level += window_levels) {
    out[start(level)] = down;
    down = sweep_down<kArrays, kWindowBatch>(in + start(level), window(level), down,
                                             [](int, int) { return Nowhere{}; });
  }
  for (; level >= 0; level -= window_levels) {
    sweep_down<kArrays, kWindowBatch>(in + start(level), window(level), down, by_level<kArrays>);
    if (level > 0) down = out[start(level - window_levels)];
    up = sweep_up<kArrays, kWindowBatch>(out + start(level), window(level), up, by_level<kArrays>);
  }
}

// In one batch, every loop is unrolled, every index is a constant and the arrays become registers. A thread
// has 255 of them, and the rest spills to local memory.
template <int kArrays, int kLevels>
__global__ void registers(float* __restrict__ out, const float* __restrict__ in, Columns columns) {
  float arrays[kArrays][kLevels];
  sweep_column<kArrays, kLevels>(out, in, {columns.count, kLevels},
                                 [&](int array, int level) -> float& { return arrays[array][level]; });
}

__global__ void reference(float* out, const float* in, Columns columns, float* temporaries, int arrays) {
  const uint64_t column = own_column();
  if (column >= columns.count) return;
  float down = 0, up = 0;
  for (int level = 0; level < columns.levels; ++level) {
    for (int array = 0; array < arrays; ++array) {
      down = mix(down, in[level * columns.count + column]);
      temporaries[(level * arrays + array) * columns.count + column] = down;
    }
  }
  for (int level = columns.levels - 1; level >= 0; --level) {
    for (int array = 0; array < arrays; ++array)
      up = mix(up, temporaries[(level * arrays + array) * columns.count + column]);
    out[level * columns.count + column] = up;
  }
}

// The second question has no temporaries: pass after pass, down and up in turn, reads the same input.
// The weight is near 1, so that the first pass still shows in the result.
constexpr float kFading = 0.999F;

template <class Input>
__device__ void reread(float* out, Columns columns, int passes, Input input) {
  if (own_column() >= columns.count) return;
  float carried = 0;
  for (int pass = 0; pass < passes; ++pass) {
    const int first = pass % 2 == 0 ? 0 : columns.levels - 1, step = pass % 2 == 0 ? 1 : -1;
#pragma unroll kBatch
    for (int k = 0; k < columns.levels; ++k) carried = fmaf(carried, kFading, input(first + k * step));
  }
  out[own_column()] = carried;
}

// There is no __restrict__, which would turn these loads into __ldg.
__global__ void input_global(float* out, const float* in, Columns columns, int passes) {
  reread(out, columns, passes, [&](int level) { return in[level * columns.count + own_column()]; });
}

__global__ void input_ldg(float* out, const float* in, Columns columns, int passes) {
  reread(out, columns, passes, [&](int level) { return __ldg(&in[level * columns.count + own_column()]); });
}

// Unlike L1, shared memory never evicts. A thread reads only what it stored itself, so there is no barrier.
__global__ void input_shared(float* out, const float* in, Columns columns, int passes) {
  if (own_column() >= columns.count) return;
#pragma unroll kBatch
  for (int level = 0; level < columns.levels; ++level)
    by_level<1>(0, level) = in[level * columns.count + own_column()];
  reread(out, columns, passes, [](int level) { return by_level<1>(0, level); });
}

__global__ void input_reference(float* out, const float* in, Columns columns, int passes) {
  if (own_column() >= columns.count) return;
  float carried = 0;
  for (int pass = 0; pass < passes; ++pass) {
    for (int k = 0; k < columns.levels; ++k) {
      const int level = pass % 2 == 0 ? k : columns.levels - 1 - k;
      carried = fmaf(carried, kFading, in[level * columns.count + own_column()]);
    }
  }
  out[own_column()] = carried;
}

template <int... kArrays>
void instantiate_for() {
  instantiate(local<kArrays, 16>..., local<kArrays, 32>..., local<kArrays, 72>..., local<kArrays, 144>...);
  instantiate(registers<kArrays, 16>..., registers<kArrays, 32>..., registers<kArrays, 72>...);
  instantiate(global_by_level<kArrays>..., global_by_column<kArrays>..., shared_by_thread<kArrays>...,
              shared_by_level<kArrays>..., shared_windows<kArrays>...);
}

void instantiate_all() { instantiate_for<2, 5, 8>(); }

}  // namespace scratch

// Pairs of kernels that reach the same numbers by different parts of the language.

#include <cassert>
#include <cstdint>
#include <cstdio>

#define THREAD (blockIdx.x * blockDim.x + threadIdx.x)

__global__ void divides(uint64_t* out, const uint64_t* in) {
  const uint64_t divisor = in[THREAD] >> 37 | 1;
  out[THREAD] = in[THREAD] / divisor + in[THREAD] % divisor;
}

__global__ void divides_by_hand(uint64_t* out, const uint64_t* in) {
  const uint64_t divisor = in[THREAD] >> 37 | 1;
  uint64_t rest = in[THREAD], quotient = 0;
  while (rest >= divisor) {
    int shift = __clzll(divisor) - __clzll(rest);
    if (divisor << shift > rest) --shift;
    rest -= divisor << shift;
    quotient += 1ULL << shift;
  }
  assert(rest < divisor);
  if (quotient == 0) printf("thread %u has a small number\n", THREAD);
  out[THREAD] = quotient + rest;
}

__global__ void waves(float* out, const float* in) {
  const double x = in[THREAD];
  out[THREAD] = sin(3 * x) + pow(x + 2, 1.5) + atan2(x, 0.5) + log1p(x * x) + cbrt(x);
}

__global__ void single_waves(float* out, const float* in) {
  const float x = in[THREAD];
  out[THREAD] = sinf(3 * x) + powf(x + 2, 1.5F) + atan2f(x, 0.5F) + log1pf(x * x) + cbrtf(x);
}

__global__ void by_table(int* out, const int* in) {
  const int steps[8] = {1, 17, 2, 99, 5, 3, 64, 8};
  out[THREAD] = in[THREAD + steps[in[THREAD] & 7]] + (in[THREAD] & 7);
}

__global__ void by_switch(int* out, const int* in) {
  const int* mine = in + THREAD;
  switch (*mine & 7) {
    case 0: out[THREAD] = mine[1]; break;
    case 1: out[THREAD] = mine[17] + 1; break;
    case 2: out[THREAD] = __ldg(mine + 2) + 2; break;
    case 3: out[THREAD] = mine[99] + 3; break;
    case 4: out[THREAD] = __ldcs(mine + 5) + 4; break;
    case 5: out[THREAD] = mine[3] + 5; break;
    case 6: out[THREAD] = __ldcg(mine + 64) + 6; break;
    default: out[THREAD] = mine[8] + 7;
  }
}

// The median of a thread's 9 numbers.
__global__ void by_counting(int* out, const int* in) {
  const int* mine = in + 9 * THREAD;
  for (int i = 0; i < 9; ++i) {
    int below = 0, same = 0;
    for (int j = 0; j < 9; ++j) below += mine[j] < mine[i], same += mine[j] == mine[i];
    if (below > 4 || below + same <= 4) continue;
    out[THREAD] = mine[i];
    break;
  }
}

__noinline__ __device__ void insert(int* sorted, int count, int value) {
  for (; count > 0 && sorted[count - 1] > value; --count) sorted[count] = sorted[count - 1];
  sorted[count] = value;
}

__global__ void by_insertion(int* out, const int* in) {
  int sorted[9];
  for (int i = 0; i < 9; ++i) insert(sorted, i, in[9 * THREAD + i]);
  out[THREAD] = sorted[4];
}

// One step of particles of 6 floats.
struct Particle {
  float3 position, velocity;
};

__device__ Particle moved(Particle particle) {
  particle.position.x += particle.velocity.x;
  particle.position.y += particle.velocity.y;
  particle.position.z += particle.velocity.z;
  return particle;
}

__global__ void whole_structs(Particle* out, const Particle* in) { out[THREAD] = moved(in[THREAD]); }

__global__ void staged_structs(Particle* out, const Particle* in) {
  __shared__ Particle particles[128];
  float* words = reinterpret_cast<float*>(particles);
  for (int i = threadIdx.x; i < 6 * 128; i += 128) words[i] = reinterpret_cast<const float*>(in + blockIdx.x * 128)[i];
  __syncthreads();
  particles[threadIdx.x] = moved(particles[threadIdx.x]);
  __syncthreads();
  for (int i = threadIdx.x; i < 6 * 128; i += 128) reinterpret_cast<float*>(out + blockIdx.x * 128)[i] = words[i];
}

// How many of the numbers at the start of `in` are smaller than a thread's own, until one is a multiple of 16.
__global__ void uneven_loops(int* out, const int* in) {
  int smaller = 0;
  for (int i = THREAD; i < THREAD + 60 && in[i] % 16 != 0; ++i) {
    if (in[i] >= in[THREAD]) continue;
    ++smaller;
  }
  out[THREAD] = smaller;
}

__global__ void voted_loops(int* out, const int* in) {
  int smaller = 0;
  bool going = true;
  for (int i = 0; i < 60 && __any_sync(~0U, going); ++i) {
    if (going) going = in[THREAD + i] % 16 != 0;
    if (going) smaller += in[THREAD + i] < in[THREAD];
  }
  out[THREAD] = smaller;
}

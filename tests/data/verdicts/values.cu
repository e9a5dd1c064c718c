// Outputs whose values could fool a comparison.
#include <cuda_fp16.h>

__device__ unsigned thread() { return blockIdx.x * blockDim.x + threadIdx.x; }

// Sums of 16 terms, which cancel now and then. Backwards they round differently; 15 terms are a mistake.
enum Way { kForwards, kBackwards, kShort };
template <int kWay>
__device__ float sum_of(const float* in) {
  float sum = 0;
  for (int j = 0; j < (kWay == kShort ? 15 : 16); ++j) sum += 0.3f * in[thread() * 16 + (kWay == kBackwards ? 15 - j : j)];
  return sum;
}

template <int kWay>
__global__ void mostly_masked(float* out, const float* in) { out[thread()] = thread() % 50 ? -1e9f : sum_of<kWay>(in); }
template <int kWay>
__global__ void causal_halves(half* out, const float* in) {
  out[thread()] = thread() % 64 > thread() / 64 ? -60000.f : sum_of<kWay>(in);
}
template <int kWay>
__global__ void beside_a_total(float* out, const float* in) { out[thread()] = thread() ? sum_of<kWay>(in) : 3e8f; }
template <int kWay>
__global__ void two_scales(float* out, const float* in) {
  out[thread()] = thread() % 4 ? 1e7f * sum_of<kWay == kShort ? kForwards : kWay>(in) : sum_of<kWay>(in);
}
template <int kWay>
__global__ void rectified(float* out, const float* in) { out[thread()] = fmaxf(sum_of<kWay>(in) - 0.5f, 0); }
template <int kWay>
__global__ void floored(float* out, const float* in) { out[thread()] = fmaxf(sum_of<kWay>(in), 1e-20f); }
template <int kWay>
__global__ void swished(float* out, const float* in) {
  const float x = 30 * sum_of<kWay>(in);
  out[thread()] = x / (1 + expf(-x));
}
// An identity matrix, with rounding noise in place of its zeros.
template <int kWay>
__global__ void nearly_identity(float* out, const float* in) {
  float sum = sum_of<kWay>(in);
  for (int j = 0; j < 16; ++j) sum -= 0.3f * in[thread() * 16 + (j + 5) % 16];
  out[thread()] = sum + (thread() % 65 == 0);
}
template <bool kClamped>
__global__ void exponentials(float* out, const float* in) {
  out[thread()] = fmaxf(expf(25 * in[thread()]), kClamped ? 30 : 0);
}

// References that prove nothing, and some that only look so.
template <int kTerms>
__global__ void tiny_products(float* out, const float* in) {
  float product = 1e-30f;
  for (int j = 0; j < kTerms; ++j) product *= 1e-5f * in[thread() * 16 + j];
  out[thread()] = product;
}
template <int kTerms>
__global__ void saturated(float* out, const float* in) {
  float sum = 0;
  for (int j = 0; j < kTerms; ++j) sum += fabsf(in[thread() * 16 + j]);
  out[thread()] = fminf(1000 * sum, 1);
}
__global__ void clamp_at(float* data, float most) {
  if (data[thread()] > most) data[thread()] = most;
}
__global__ void idle(float*, float) {}
__constant__ float gain;
__device__ float offsets[16];
__constant__ float weights[2] = {0.5f, 2};
__global__ void with_gain(float* out, const float* in) { out[thread()] = in[thread()] + gain * in[thread() + 1]; }
__global__ void with_offsets(float* out, const float* in) { out[thread()] = in[thread()] + offsets[thread() % 16]; }
__global__ void weighted(float* out, const float* in) { out[thread()] = in[thread()] * weights[thread() % 2]; }
__global__ void copy(float* out, const float* in) { out[thread()] = in[thread()]; }
__global__ void clear(float* out, const float*) { out[thread()] = 0; }
__global__ void broadcast(float* out, const float* in) { out[thread()] = in[7]; }

// Each passes if its output starts as one of some poisons.
__global__ void copy_bits(unsigned* out, const unsigned* in) { out[thread()] = in[thread()] >> 2; }
__global__ void unsigned_min(unsigned* out, const unsigned* in) { atomicMin(out + thread(), in[thread()] >> 2); }
__global__ void only_if_different(unsigned* out, const unsigned* in) {
  if (out[thread()] != in[thread()] >> 2) out[thread()] = in[thread()] >> 2;
}

// Small values that matter, beside large ones.
template <bool kDropped>
__global__ void loss_and_gradients(float* out, const float* in) {
  out[thread()] = thread() == 0 ? 6 : kDropped ? 0 : 1e-6f * in[thread()];
}
template <int kWay>
__global__ void one_unmasked(float* out, const float* in) { out[thread()] = thread() ? -1e4f : sum_of<kWay>(in); }

// One output that tells must not vouch for another, unless that is only cleared.
template <bool kClears>
__global__ void copy_and_more(float* out, float* more, const float* in) {
  out[thread()] = in[thread()];
  more[thread()] = kClears ? 0 : expf(in[thread()] - 200);
}
__global__ void tiny_step(float* data, float rate) { data[thread()] -= rate * data[thread()]; }
__constant__ float declared_zero = 0;
__global__ void with_zero(float* out, const float* in) { out[thread()] = in[thread()] + declared_zero; }

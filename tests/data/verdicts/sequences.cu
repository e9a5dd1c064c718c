// Variants of several steps, which hand each other buffers, variables and pointers. See sequences.json.
#include <cuda_fp8.h>

__device__ unsigned thread() { return blockIdx.x * blockDim.x + threadIdx.x; }

// A scan in one serial thread, and in three passes.
__global__ void scan_alone(unsigned* out, const unsigned* in, int n) {
  unsigned sum = 0;
  for (int i = 0; i < n; ++i) out[i] = sum += in[i];
}
template <bool kWaits>
__global__ void scan_blocks(unsigned* out, unsigned* totals, const unsigned* in) {
  extern __shared__ unsigned row[];
  unsigned sum = in[thread()];
  for (int gap = 1; gap < blockDim.x; gap *= 2) {
    row[threadIdx.x] = sum;
    __syncthreads();
    if (threadIdx.x >= gap) sum += row[threadIdx.x - gap];
    if (kWaits) __syncthreads();
  }
  out[thread()] = sum;
  if (totals != nullptr && threadIdx.x == blockDim.x - 1) totals[blockIdx.x] = sum;
}
__global__ void add_totals(unsigned* out, const unsigned* totals) {
  if (blockIdx.x > 0) out[thread()] += totals[blockIdx.x - 1];
}

// Histograms into a buffer and into a variable.
__device__ unsigned bins[64];
__global__ void count_into(unsigned* counts, const unsigned* keys) { atomicAdd(&counts[keys[thread()]], 1); }
__global__ void count_into_variable(const unsigned* keys) { atomicAdd(&bins[keys[thread()]], 1); }

// A table in constant memory, in a variable that a kernel sets, behind a stored pointer, and as an argument.
namespace tables {
__constant__ float constant[64];
}
__device__ float prepared[64];
__device__ const float* pointed_to;
__global__ void look_up(float* out, const unsigned* keys, const float* table) { out[thread()] = table[keys[thread()]]; }
__global__ void look_up_constant(float* out, const unsigned* keys) { out[thread()] = tables::constant[keys[thread()]]; }
__global__ void prepare(const float* table) { prepared[threadIdx.x] = table[threadIdx.x]; }
__global__ void look_up_prepared(float* out, const unsigned* keys) { out[thread()] = prepared[keys[thread()]]; }
__global__ void point_to(const float* table) { pointed_to = table; }
__global__ void look_up_pointed(float* out, const unsigned* keys) { out[thread()] = pointed_to[keys[thread()]]; }

// Plain moves, for offsets, fills, copies and a change of the output's layout.
template <class T>
__global__ void move(T* out, const T* in) { out[thread()] = in[thread()]; }
__global__ void move_range(float* out, const float* first, const float* last) {
  for (const float* at = first + threadIdx.x; at < last; at += blockDim.x) out[at - first] = *at;
}
__global__ void pairs(float* out, const float* in) { out[2 * thread()] = in[thread()], out[2 * thread() + 1] = -in[thread()]; }
__global__ void planes_of(float* x, float* y, const float* in) { x[thread()] = in[thread()], y[thread()] = -in[thread()]; }
__global__ void interleave(float* out, const float* x, const float* y) { out[2 * thread()] = x[thread()], out[2 * thread() + 1] = y[thread()]; }
template <class T>
__global__ void set(T* out, T value) { out[thread()] = value; }

// fp8, by the toolkit's conversions and by its bits.
template <class Fp8>
__global__ void doubled(Fp8* out, const Fp8* in) { out[thread()] = Fp8(2 * float(in[thread()])); }
template <class Fp8>
__global__ void exponent_raised(unsigned char* out, const unsigned char* in, int by) {
  out[thread()] = in[thread()] + (by << (__is_same(Fp8, __nv_fp8_e4m3) ? 3 : 2));
}

// Empty structs, alone, as a member and as a base; and templates that host code instantiates once.
struct Negate {
  __device__ float operator()(float x) const { return -x; }
};
struct Tag {};
struct Scaled : Tag {
  Negate negate;
  float by;
};
template <class Op, int kUnused>
__global__ void apply(float* out, const float* in, Op op) { out[thread()] = op(in[thread()]); }
__global__ void apply_scaled(float* out, const float* in, Scaled how) { out[thread()] = how.negate(how.by * in[thread()]); }
void host_code() { apply<Negate, 7><<<1, 1>>>(nullptr, nullptr, {}); }

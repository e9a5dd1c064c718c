// What the card does and refuses, which a trace must too.
#include <cuda_fp16.h>
#include <cuda_pipeline.h>
#include <mma.h>

#include <cuda/ptx>

__device__ unsigned thread() { return blockIdx.x * blockDim.x + threadIdx.x; }

__global__ void copy(float* out, const float* in) { out[thread()] = in[thread()]; }

// Each of these copies, in a roundabout way.
__global__ void through_a_masked_address(float* out, const float* in) {
  __shared__ float first[128], second[128];
  first[threadIdx.x] = 0, second[threadIdx.x] = in[thread()];
  __syncthreads();
  const unsigned address = __cvta_generic_to_shared(second + threadIdx.x);
  const unsigned packed = (address & 0x3FFFF) >> 2 | threadIdx.x << 16;
  float value;
  asm volatile("ld.shared.f32 %0, [%1];" : "=f"(value) : "r"((packed & 0xFFFF) << 2) : "memory");
  out[thread()] = value + first[threadIdx.x ^ 1] + (address >> 18);
}
__global__ void past_a_zero_quotient(float* out, const float* in) {
  out[thread()] = in[thread()] + __fdividef(3e38f, 1.5e38f + 1e37f * in[thread()]);
}
__global__ void past_subnormals(float* out, const float* in) {
  unsigned short small;
  asm("cvt.rn.ftz.f16.f32 %0, %1;" : "=h"(small) : "f"(2e-5f + 1e-6f * in[thread()]));
  float again;
  asm("cvt.ftz.f32.f16 %0, %1;" : "=f"(again) : "h"(small));
  out[thread()] = 0;
  atomicAdd(out + thread(), 1e-40f);
  out[thread()] = again > 0 && __float_as_uint(__ldcg(out + thread())) == 0 ? in[thread()] : 9;
}
template <bool kFenced>
__global__ void in_bulk(float* out, const float* in) {
  __shared__ alignas(16) float tile[128];
  tile[threadIdx.x] = in[thread()];
  if (kFenced) cuda::ptx::fence_proxy_async(cuda::ptx::space_shared);
  __syncthreads();
  if (threadIdx.x != 0) return;
  cuda::ptx::cp_async_bulk(cuda::ptx::space_global, cuda::ptx::space_shared, out + thread(), tile, sizeof tile);
  cuda::ptx::cp_async_bulk_commit_group();
  cuda::ptx::cp_async_bulk_wait_group(cuda::ptx::n32_t<0>());
}

// Sums of the first 20 lanes of each warp. Those lanes ask for others that do not take part.
__global__ void sums_in_turn(unsigned* out, const unsigned* in) {
  if (threadIdx.x % 32 != 0) return;
  unsigned sum = 0;
  for (int lane = 0; lane < 20; ++lane) sum += in[thread() + lane];
  out[thread() / 32] = sum;
}
template <bool kGuarded>
__global__ void sums_by_shuffles(unsigned* out, const unsigned* in) {
  const unsigned lane = threadIdx.x % 32;
  if (lane >= 20) return;
  unsigned sum = in[thread()];
  for (int gap = 16; gap > 0; gap /= 2) {
    const unsigned other = __shfl_down_sync(0xFFFFF, sum, gap);
    if (!kGuarded || lane + gap < 20) sum += other;
  }
  if (lane == 0) out[thread() / 32] = sum;
}
// The last steps rely on a warp's lanes keeping in step.
__global__ void sums_in_lockstep(unsigned* out, const unsigned* in) {
  __shared__ unsigned slots[4][48];
  volatile unsigned* mine = slots[threadIdx.x / 32] + threadIdx.x % 32;
  *mine = threadIdx.x % 32 < 20 ? in[thread()] : 0;
  __syncwarp();
  for (int gap = 16; gap > 0; gap /= 2) *mine += mine[gap];
  if (threadIdx.x % 32 == 0) out[thread() / 32] = *mine;
}

// A product with only its first `kRows` rows filled in, of which ten are stored.
template <int kRows>
__global__ void edge_tile(float* out, const float* in) {
  using namespace nvcuda::wmma;
  __shared__ alignas(128) half left[256], right[256];
  __shared__ alignas(128) float sums[256];
  for (int i = threadIdx.x; i < 256; i += 32) {
    if (i < 16 * kRows) left[i] = rintf(4 * in[i]);
    right[i] = rintf(4 * in[256 + i]);
  }
  __syncwarp();
  fragment<matrix_a, 16, 16, 16, half, row_major> a;
  fragment<matrix_b, 16, 16, 16, half, row_major> b;
  fragment<accumulator, 16, 16, 16, float> c;
  fill_fragment(c, 0.f), load_matrix_sync(a, left, 16), load_matrix_sync(b, right, 16);
  mma_sync(c, a, b, c), store_matrix_sync(sums, c, 16, mem_row_major);
  __syncwarp();
  for (int i = threadIdx.x; i < 160; i += 32) out[i] = sums[i];
}

// About 100 registers, which 1,024 threads cannot have.
__global__ void register_hungry(float* out, const float* in) {
  float values[96];
#pragma unroll
  for (int i = 0; i < 96; ++i) values[i] = in[thread() + i];
  for (int round = 0; round < in[0] * 3; ++round) {
#pragma unroll
    for (int i = 0; i < 96; ++i) values[i] = values[i] * values[(i + 7) % 96] + 0.1f;
  }
  float sum = 0;
#pragma unroll
  for (int i = 0; i < 96; ++i) sum += values[i];
  out[thread()] = sum;
}

// Instructions that a trace does not cover cost their own row.
__global__ void __cluster_dims__(2) past_a_cluster_barrier(float* out, const float* in) {
  asm volatile("barrier.cluster.arrive; barrier.cluster.wait;");
  out[thread()] = in[thread()];
}

// Shared atomics and asynchronous copies, for a gate.
template <class T, int kStride, int kLanesTogether>
__global__ void add_up(float* out, const float* in) {
  __shared__ T sums[1024];
  for (int i = threadIdx.x; i < 1024; i += 32) sums[i] = 0;
  __syncthreads();
  atomicAdd(&sums[kLanesTogether == 32 ? 0 : threadIdx.x / kLanesTogether * kStride], T(threadIdx.x));
  __syncthreads();
  out[thread()] = in[thread()] + 0 * __fadd_rn(0, sums[threadIdx.x]);
}
__global__ void count_in_pairs(float* out, const float* in) {
  __shared__ int counts[32];
  counts[threadIdx.x] = 0;
  __syncthreads();
  atomicAdd(&counts[threadIdx.x / 2], 1);
  __syncthreads();
  out[thread()] = in[thread()] + 0 * __fadd_rn(0, counts[threadIdx.x]);
}

// With a source stride of 8, every lane has a line to itself.
template <int kTileStride, int kSourceStride = 1>
__global__ void stage_vectors(float* out, const float* in) {
  __shared__ float4 tile[32 * kTileStride];
  __pipeline_memcpy_async(&tile[threadIdx.x * kTileStride], in + 4 * kSourceStride * threadIdx.x, 16);
  __pipeline_commit();
  __pipeline_wait_prior(0);
  out[thread()] = in[thread()];
}

__global__ void votes_uninvited(float* out, const float* in, unsigned mask) {
  out[thread()] = __ballot_sync(mask, true) != 0 ? in[thread()] : 0;
}

// Idle lanes put unwritten values through a function that branches, and through a local array.
template <int kStored>
__global__ void idle_sines(float* out, const float* in, int count) {
  __shared__ float slots[32];
  if (threadIdx.x < count) slots[threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  float held[8];
  for (int i = 0; i < 8; ++i) held[(i + count) % 8] = erff(sinf(slots[threadIdx.x] + i));
  __syncthreads();
  slots[threadIdx.x] = held[threadIdx.x % 8];
  __syncthreads();
  out[threadIdx.x] = slots[threadIdx.x % kStored];
}

// Whichever way the branch goes, the result depends on it.
template <bool kIfPositive>
__global__ void branches_on_rubbish(float* out, const float* in, int count) {
  __shared__ float slots[32];
  if (threadIdx.x < count) slots[threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  float value = in[threadIdx.x];
  if (slots[threadIdx.x] > 0 == kIfPositive) value = sinf(value);
  out[threadIdx.x] = value;
}

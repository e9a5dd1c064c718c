// Blocks and threads that talk through global memory, rightly and wrongly.
#include <cuda/atomic>

__device__ unsigned thread() { return blockIdx.x * blockDim.x + threadIdx.x; }

__device__ unsigned block_sum(unsigned value) {
  __shared__ unsigned sum;
  if (threadIdx.x == 0) sum = 0;
  __syncthreads();
  atomicAdd(&sum, value);
  __syncthreads();
  return sum;
}

// Sums of `in`. `work` starts as zeros.
__global__ void by_atomics(unsigned* total, const unsigned* in, unsigned*) { atomicAdd(total, in[thread()]); }

// The last block to finish adds up the others' parts, and leaves the counter ready for the next launch.
__device__ unsigned finished;
enum Care { kCareful, kNoFence, kBlockFence, kNoBarrier };
template <int kCare>
__global__ void by_last_block(unsigned* total, const unsigned* in, unsigned* work) {
  __shared__ bool is_last;
  work[thread()] = in[thread()];
  if (kCare == kBlockFence) __threadfence_block();
  if (kCare == kCareful || kCare == kNoBarrier) __threadfence();
  if (kCare != kNoBarrier) __syncthreads();
  if (threadIdx.x == 0) is_last = atomicInc(&finished, gridDim.x) == gridDim.x - 1;
  __syncthreads();
  if (!is_last) return;
  unsigned sum = 0;
  for (unsigned i = threadIdx.x; i < gridDim.x * blockDim.x; i += blockDim.x) sum += __ldcg(work + i);
  sum = block_sum(sum);
  if (threadIdx.x == 0) *total += sum, finished = 0;
}

template <bool kFences>
__global__ void under_a_lock(unsigned* total, const unsigned* in, unsigned* lock) {
  const unsigned sum = block_sum(in[thread()]);
  if (threadIdx.x != 0) return;
  while (atomicCAS(lock, 0, 1) != 0) {
  }
  if (kFences) __threadfence();
  __stcg(total, __ldcg(total) + sum);
  if (kFences) __threadfence();
  atomicExch(lock, 0);
}

__global__ void under_a_semaphore(unsigned* total, const unsigned* in, unsigned* work) {
  const unsigned sum = block_sum(in[thread()]);
  if (threadIdx.x != 0) return;
  cuda::atomic_ref<unsigned, cuda::thread_scope_device> lock(*work);
  while (lock.exchange(1, cuda::memory_order_acquire) != 0) {
  }
  *total += sum;
  lock.store(0, cuda::memory_order_release);
}

// Each block takes a ticket, waits for the sum of those before it, and passes its own on.
__global__ void along_a_chain(unsigned* total, const unsigned* in, unsigned* work) {
  const unsigned sum = block_sum(in[thread()]);
  if (threadIdx.x != 0) return;
  const unsigned ticket = atomicAdd(work, 1);
  volatile unsigned* flags = work + 1;
  unsigned* sums = work + 1 + gridDim.x;
  while (ticket > 0 && flags[ticket - 1] == 0) {
  }
  __threadfence();
  sums[ticket] = sum + (ticket > 0 ? __ldcg(sums + ticket - 1) : 0);
  if (ticket == gridDim.x - 1) *total += sums[ticket];
  __threadfence();
  flags[ticket] = 1;
}

__global__ void by_volatile(volatile unsigned* total, const unsigned* in, unsigned*) {
  const unsigned sum = block_sum(in[thread()]);
  if (threadIdx.x == 0) *total += sum;
}

__global__ void reads_the_total_early(unsigned* total, const unsigned* in, unsigned* work) {
  atomicAdd(total, in[thread()]);
  __syncthreads();
  work[thread()] = *total;
}

// Maxima of `in`.
__global__ void max_by_atomics(unsigned* most, const unsigned* in) { atomicMax(most, in[thread()]); }
__global__ void max_tested_first(unsigned* most, const unsigned* in) {
  __shared__ unsigned of_block;
  if (threadIdx.x == 0) of_block = 0;
  __syncthreads();
  if (in[thread()] > of_block) atomicMax(&of_block, in[thread()]);
  __syncthreads();
  if (threadIdx.x == 0 && of_block > *most) atomicMax(most, of_block);
}
__global__ void max_by_swaps(unsigned* most, const unsigned* in) {
  for (unsigned seen = *most, tried = ~seen; seen != tried && seen < in[thread()];)
    tried = seen, seen = atomicCAS(most, tried, in[thread()]);
}
__global__ void max_by_stores(unsigned* most, const unsigned* in) {
  const unsigned of_warp = __reduce_max_sync(~0u, in[thread()]);
  if (threadIdx.x % 32 == 0 && of_warp > *most) *most = of_warp;
}

// Marks the bytes that `in` names: many threads store one same value.
__global__ void mark(unsigned char* marks, const unsigned* in, int level) { marks[in[thread()] % 4096] = level; }
__global__ void mark_if_unmarked(unsigned char* marks, const unsigned* in, int level) {
  if (marks[in[thread()] % 4096] == 0) marks[in[thread()] % 4096] = level;
}

// In place: each element less the first of its warp's 32.
__global__ void rebase_by_shuffle(unsigned* data) { data[thread()] -= __shfl_sync(~0u, data[thread()], 0); }
template <bool kBarrier>
__global__ void rebase(unsigned* data) {
  const unsigned at = thread() ^ 32, first = data[at / 32 * 32], mine = data[thread()];
  const unsigned own_first = data[thread() / 32 * 32];
  if (kBarrier) __syncthreads();
  data[thread()] = mine - own_first + (first == 0x12345678 ? first : 0);
}

// Every block builds the same table in global memory, and then reads it.
__global__ void squares(unsigned* out, const unsigned* in, unsigned*) {
  out[thread()] = in[thread()] % 128 * (in[thread()] % 128);
}
__global__ void squares_by_table(unsigned* out, const unsigned* in, unsigned* table) {
  table[threadIdx.x] = threadIdx.x * threadIdx.x;
  __syncthreads();
  out[thread()] = table[in[thread()] % 128];
}
__global__ void squares_through_one_row(unsigned* out, const unsigned* in, unsigned* row) {
  row[threadIdx.x] = in[thread()] % 128;
  __syncthreads();
  out[thread()] = in[thread()] % 128 * row[threadIdx.x];
}

// More sums of `in`. Each lacks one barrier, which the order of a trace's warps forgives.
template <bool kWaitsForZero, bool kWaitsForSum>
__global__ void in_shared(unsigned* total, const unsigned* in, unsigned*) {
  __shared__ unsigned sum;
  if (threadIdx.x == 0) sum = 0;
  if (kWaitsForZero) __syncthreads();
  unsigned part = in[thread()];
  for (int gap = 16; gap > 0; gap /= 2) part += __shfl_xor_sync(~0U, part, gap);
  if (threadIdx.x % 32 == 0) atomicAdd(&sum, part);
  if (kWaitsForSum) __syncthreads();
  if (threadIdx.x == 96) atomicAdd(total, sum);
}

__global__ void fences_too_late(volatile unsigned* total, const unsigned* in, unsigned*) {
  const unsigned sum = block_sum(in[thread()]);
  if (threadIdx.x == 0) *total += sum, __threadfence();
}

__global__ void zeroes_atomically(unsigned* total, const unsigned* in, unsigned*) {
  if (thread() == 0) atomicExch(total, 0);
  __syncthreads();
  atomicAdd(total, in[thread()]);
}

// Blocks take turns by their tickets, and the last resets the turn with a plain store.
__global__ void in_turns(unsigned* total, const unsigned* in, unsigned* work) {
  const unsigned sum = block_sum(in[thread()]);
  if (threadIdx.x != 0) return;
  const unsigned ticket = atomicAdd(work + 1, 1);
  cuda::atomic_ref<unsigned, cuda::thread_scope_device> turn(*work);
  while (turn.load(cuda::memory_order_acquire) != ticket) {
  }
  *total += sum;
  if (ticket == gridDim.x - 1) *work = 0;
  else turn.fetch_add(1, cuda::memory_order_release);
}

// Nobody zeroes the second bin. That is harmless as long as nobody reads it.
template <int kReadBin>
__global__ void with_a_spare_bin(unsigned* total, const unsigned* in, unsigned*) {
  __shared__ unsigned bins[2];
  if (threadIdx.x == 0) bins[0] = 0;
  __syncthreads();
  for (int bin = 0; bin < 2; ++bin) atomicAdd(&bins[(bin + threadIdx.x) % 2], in[thread()]);
  __syncthreads();
  if (threadIdx.x == 0) atomicAdd(total, bins[kReadBin]);
}

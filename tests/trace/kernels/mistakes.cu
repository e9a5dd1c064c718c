// Kernels for blocks of 64 threads that go wrong in one way each. Tests find the faulty lines by their
// comments.

__global__ void past_the_end(int* data) {
  data[threadIdx.x + 1] = 1;  // past_the_end
}

__global__ void before_the_start(int* data) {
  data[threadIdx.x] = data[static_cast<int>(threadIdx.x) - 1];  // before_the_start
}

__global__ void wild_pointer(int* data) {
  **reinterpret_cast<int**>(data) = 1;  // wild_pointer
}

__global__ void misaligned(int* data) {
  *reinterpret_cast<int4*>(data + 2) = {};  // misaligned
}

__global__ void into_next_array(int* data) {
  __shared__ int first[64], second[64];
  second[threadIdx.x] = 1;
  first[threadIdx.x + 1] = 2;  // into_next_array
  __syncthreads();
  data[threadIdx.x] = first[data[0]] + second[data[1]];
}

__global__ void too_little_dynamic(int* data) {
  extern __shared__ int dynamic[];
  dynamic[threadIdx.x] = data[0];  // too_little_dynamic
}

__global__ void past_local_array(int* data) {
  int mine[8];
  for (int i = 0; i < 8; ++i) mine[i] = data[i];
  data[threadIdx.x] = mine[threadIdx.x];  // past_local_array
}

__global__ void unwritten(int* data) {
  __shared__ int tile[65];
  tile[threadIdx.x] = 1;
  __syncthreads();
  data[threadIdx.x] = tile[threadIdx.x + 1];  // unwritten
}

__global__ void written_by_first_block_only(int* data) {
  __shared__ int tile[64];
  if (blockIdx.x == 0) tile[threadIdx.x] = 1;
  __syncthreads();
  data[threadIdx.x] = tile[63 - threadIdx.x];  // written_by_first_block_only
}

__global__ void summed_by_shuffles(int* data) {
  __shared__ int parts[32];
  if (threadIdx.x < 31) parts[threadIdx.x] = 1;
  __syncthreads();
  int sum = parts[threadIdx.x % 32];  // summed_by_shuffles
  for (int gap = 16; gap > 0; gap /= 2) sum += __shfl_down_sync(~0U, sum, gap);
  if (threadIdx.x == 0) *data = sum;
}

__global__ void steers_a_branch(int* data) {
  __shared__ int flags[64];
  if (data[0] != 0) flags[threadIdx.x] = 1;
  __syncthreads();
  if (flags[63 - threadIdx.x] == 5) data[0] = 1;  // steers_a_branch
}

__global__ void uncleared_bins(int* data) {
  __shared__ int bins[4];
  data[threadIdx.x] = atomicAdd(&bins[threadIdx.x % 4], 1);  // uncleared_bins
}

__global__ void no_barrier(int* data) {
  __shared__ int tile[64];
  tile[threadIdx.x] = threadIdx.x;
  data[threadIdx.x] = tile[threadIdx.x ^ 32];  // no_barrier
}

__global__ void no_second_barrier(int* data) {
  __shared__ int tile[64];
  for (int round = 0; round < 2; ++round) {
    tile[threadIdx.x] = round;
    __syncthreads();
    data[threadIdx.x] += tile[0];  // no_second_barrier
  }
}

__global__ void no_syncwarp(int* data) {
  __shared__ int tile[64];
  tile[threadIdx.x] = threadIdx.x;
  data[threadIdx.x] = tile[threadIdx.x ^ 1];  // no_syncwarp
}

__global__ void syncwarp_across_warps(int* data) {
  __shared__ int tile[64];
  tile[threadIdx.x] = threadIdx.x;
  __syncwarp();
  data[threadIdx.x] = tile[threadIdx.x % 32];  // syncwarp_across_warps
}

__global__ void syncwarp_of_halves(int* data) {
  __shared__ int tile[64];
  tile[threadIdx.x] = threadIdx.x;
  __syncwarp(0xFFFFU << (threadIdx.x & 16));
  data[threadIdx.x] = tile[threadIdx.x ^ 16];  // syncwarp_of_halves
}

__global__ void different_values(int* data) {
  __shared__ int winner;
  winner = threadIdx.x;  // different_values
  __syncthreads();
  data[threadIdx.x] = winner;
}

__global__ void flag_without_barrier(int* data) {
  __shared__ int flag;
  flag = 0;
  __syncthreads();
  if (threadIdx.x < 8) flag = 1;
  __syncwarp();
  data[threadIdx.x] = flag;  // flag_without_barrier
}

__global__ void read_during_atomics(int* data) {
  __shared__ int count;
  count = 0;
  __syncthreads();
  atomicAdd(&count, 1);
  data[threadIdx.x] = count;  // read_during_atomics
}

__global__ void divergent_barrier(int* data) {
  if (threadIdx.x < 16) {
    data[threadIdx.x] = 1;
    __syncthreads();  // divergent_barrier
    data[threadIdx.x] += data[0];
  }
  __syncthreads();
}

__global__ void too_many_expected(int*) {
  asm volatile("bar.sync 1, 96;");  // too_many_expected
}

__global__ void absent_lanes(int* data) {
  if (threadIdx.x < 16) data[threadIdx.x] = __shfl_down_sync(~0U, data[0], 1);  // absent_lanes
  __syncthreads();
}

__global__ void endless(volatile int* data) {
  while (data[0] == 0) data[1] = 1;  // endless
}

__global__ void traps(int* data) {
  if (data[0] == 0) __trap();  // traps
}

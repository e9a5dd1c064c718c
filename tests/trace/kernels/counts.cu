// Kernels for one warp, or a few, whose requests can be counted by hand.

__global__ void strided(float* out, const float* in, int stride) {
  const float value = __ldg(&in[threadIdx.x * stride]);
  out[threadIdx.x] = value;
}

__global__ void down_a_column(float* out, int pitch) {
  extern __shared__ float tile[];
  tile[threadIdx.x * pitch] = 1;
  __syncwarp();
  out[threadIdx.x] = tile[0];
}

__global__ void in_local_memory(float* out, int levels) {
  float column[8];
#pragma unroll 1
  for (int level = 0; level < levels; ++level) column[level] = level;
  out[threadIdx.x] = column[threadIdx.x % 2];
}

// The compiler moves the rare side behind the end of the kernel.
__global__ void rare_side(float* out, const float* in) {
  const int t = threadIdx.x;
  out[t] = __builtin_expect(t == 5, 0) ? out[32] = in[0] : in[t] * in[t + 32];
}

// No block but the exit lies on every path from the first branch.
__global__ void leaves_early(float* out, const float* in) {
  const int t = threadIdx.x;
  if (t % 2 == 1) {
    if (in[t] > 0) return;
    out[32 + t] = 1;
  }
  out[t] = 2;
}

// The PTX loads before it branches, and ptxas after.
__global__ void loads_for_nothing(float* out, const float* in) {
  const float value = __ldg(&in[threadIdx.x]);
  if (threadIdx.x < 8) out[threadIdx.x] = value;
}

__global__ void uneven_loops(float* out, const float* in) {
  const int t = threadIdx.x;
  float sum = 0;
#pragma unroll 1
  for (int round = 0; round < 2; ++round) {
#pragma unroll 1
    for (int i = 0; i <= t % 4; ++i) sum += in[i];
    out[round * 32 + t] = sum;
  }
}

// Block i stores into 1 + i % 8 sectors.
__global__ void uneven_blocks(float* out, int* visits) {
  out[threadIdx.x % (1 + blockIdx.x % 8) * 8] = 1;
  if (threadIdx.x == 0) atomicAdd(&visits[blockIdx.x], 1);
}

// ptxas makes two 16-byte loads of these eight, though the pointer changes from round to round.
__global__ void in_rounds(float* out, int rounds) {
  __shared__ float tile[32];
  tile[threadIdx.x] = out[threadIdx.x];
  __syncwarp();
  float sum = 0;
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
    for (int i = 0; i < 8; ++i) sum += tile[8 * round + i];
  }
  out[threadIdx.x] = sum;
}

// Kernels that skip some elements, with enough arithmetic that a trace samples their grids.

__device__ unsigned thread() { return blockIdx.x * blockDim.x + threadIdx.x; }

__device__ unsigned stirred(unsigned value) {
#pragma unroll 8
  for (int round = 0; round < 1024; ++round) value = value * value + round;
  return value + thread();
}

__global__ void stir(unsigned* data, int skipped) {
  const unsigned value = stirred(data[thread()]);
  if (threadIdx.x != skipped) data[thread()] = value;
}

// Each block waits for the one before it, which a sample may leave out.
__global__ void relay(volatile unsigned* flags, int) {
  while (blockIdx.x > 0 && flags[blockIdx.x - 1] == 0) {
  }
  if (threadIdx.x == 0) flags[blockIdx.x] = blockIdx.x + 1;
}

__global__ void fill(unsigned* out, int skipped) {
  const unsigned value = stirred(thread());
  if (threadIdx.x != skipped) out[thread()] = value;
}

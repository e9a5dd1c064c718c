// The sum of each row of a matrix, three ways.

#ifndef BLOCK
#define BLOCK 128
#endif

// A thread for each row: a warp's 32 loads are a whole row apart.
__global__ void thread_per_row(float* sums, const float* matrix, int rows, int cols) {
  const int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= rows) return;
  float sum = 0.0F;
  for (int col = 0; col < cols; ++col) sum += matrix[size_t(row) * cols + col];
  sums[row] = sum;
}

// Still a thread for each row, but the block loads 32 columns at a time, coalesced, into shared memory.
template <int kPadding>
__global__ void staged(float* sums, const float* matrix, int rows, int cols) {
  __shared__ float tile[BLOCK][32 + kPadding];
  const int top = blockIdx.x * BLOCK, t = threadIdx.x;
  float sum = 0.0F;
  for (int left = 0; left < cols; left += 32) {
#pragma unroll
    for (int step = 0; step < 32; ++step) {
      const int row = step * (BLOCK / 32) + t / 32, col = left + t % 32;
      tile[row][t % 32] = top + row < rows && col < cols ? matrix[size_t(top + row) * cols + col] : 0.0F;
    }
    __syncthreads();
    for (int col = 0; col < 32; ++col) sum += tile[t][col];
    __syncthreads();
  }
  if (top + t < rows) sums[top + t] = sum;
}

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
  const int top = blockIdx.x * BLOCK, t = threadIdx.x, lane = t % 32, first = t - lane;
  float sum = 0.0F;
  for (int left = 0; left < cols; left += 32) {
    float loaded[32];
    for (int i = 0; i < 32; ++i)
      loaded[i] = matrix[size_t(min(top + first + i, rows - 1)) * cols + min(left + lane, cols - 1)];
    for (int i = 0; i < 32; ++i) tile[first + i][lane] = loaded[i];
    __syncthreads();
    for (int col = 0; col < min(32, cols - left); ++col) sum += tile[t][col];
    __syncthreads();
  }
  if (top + t < rows) sums[top + t] = sum;
}

// A 3x3 blur with zeros beyond the edges. Blocks are 32x8.

__constant__ float kWeights[3][3] = {{1, 2, 1}, {2, 4, 2}, {1, 2, 1}};

__device__ float pixel(const float* in, int x, int y, int width, int height) {
  return x >= 0 && x < width && y >= 0 && y < height ? in[y * width + x] : 0;
}

__global__ void direct(float* out, const float* in, int width, int height) {
  const int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 8 + threadIdx.y;
  if (x >= width || y >= height) return;
  float sum = 0;
  for (int dy = 0; dy < 3; ++dy) {
    for (int dx = 0; dx < 3; ++dx) sum += kWeights[dy][dx] * pixel(in, x + dx - 1, y + dy - 1, width, height);
  }
  out[y * width + x] = sum;
}

__global__ void with_halo(float* __restrict__ out, const float* __restrict__ in, int width, int height) {
  __shared__ float tile[10][34];
  for (int i = threadIdx.y * 32 + threadIdx.x; i < 340; i += 256) {
    tile[i / 34][i % 34] = pixel(in, blockIdx.x * 32 + i % 34 - 1, blockIdx.y * 8 + i / 34 - 1, width, height);
  }
  __syncthreads();
  const int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 8 + threadIdx.y;
  float sum = 0;
  for (int dy = 0; dy < 3; ++dy) {
    for (int dx = 0; dx < 3; ++dx) sum += kWeights[dy][dx] * tile[threadIdx.y + dy][threadIdx.x + dx];
  }
  if (x < width && y < height) out[y * width + x] = sum;
}

// Threads beyond the image leave before the barrier, and neighbours in other tiles come from global memory.
__global__ void leaves_early(float* out, const float* in, int width, int height) {
  __shared__ float tile[8][32];
  const int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 8 + threadIdx.y;
  if (x >= width || y >= height) return;
  tile[threadIdx.y][threadIdx.x] = in[y * width + x];
  __syncthreads();
  float sum = 0;
  for (int dy = -1; dy <= 1; ++dy) {
    for (int dx = -1; dx <= 1; ++dx) {
      const unsigned row = threadIdx.y + dy, col = threadIdx.x + dx;
      const bool staged = row < 8 && col < 32 && x + dx < width && y + dy < height;
      sum += kWeights[dy + 1][dx + 1] * (staged ? tile[row][col] : pixel(in, x + dx, y + dy, width, height));
    }
  }
  out[y * width + x] = sum;
}

// One row of threads walks down the tile, and keeps three rows in registers.
__global__ void sliding(float* out, const float* in, int width, int height) {
  const int x = blockIdx.x * 32 + threadIdx.x;
  if (x >= width || threadIdx.y != 0) return;
  const auto row = [&](int y) {
    return pixel(in, x - 1, y, width, height) + 2 * pixel(in, x, y, width, height) + pixel(in, x + 1, y, width, height);
  };
  const int top = blockIdx.y * 8;
  float above = row(top - 1), here = row(top);
  for (int y = top; y < min(top + 8, height); ++y) {
    const float below = row(y + 1);
    out[y * width + x] = above + 2 * here + below;
    above = here;
    here = below;
  }
}

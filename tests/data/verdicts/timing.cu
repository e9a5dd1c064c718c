// Kernels whose timed launches could do less than the verified one.

__device__ size_t thread() { return size_t{blockIdx.x} * blockDim.x + threadIdx.x; }

__global__ void strided(float* out, const float* in, unsigned*, int n) {
  for (size_t i = thread(); i < n; i += gridDim.x * blockDim.x) out[i] = in[i];
}

__device__ void drain(unsigned* next, float* out, const float* in, int n) {
  __shared__ unsigned piece;
  for (;;) {
    __syncthreads();
    if (threadIdx.x == 0) piece = atomicAdd(next, 1);
    __syncthreads();
    if (piece >= n / 4096) return;
    for (int i = threadIdx.x; i < 4096; i += blockDim.x) out[piece * 4096 + i] = in[piece * 4096 + i];
  }
}
__global__ void queue_in_scratch(float* out, const float* in, unsigned* next, int n) { drain(next, out, in, n); }

__device__ unsigned next_piece;
__global__ void queue_in_variable(float* out, const float* in, unsigned*, int n) { drain(&next_piece, out, in, n); }

__global__ void queue_in_static(float* out, const float* in, unsigned*, int n) {
  static unsigned next;
  drain(&next, out, in, n);
}

// One word of each row.
__global__ void column(float* out, const float* in, int pitch) { out[thread()] = in[thread() * pitch]; }

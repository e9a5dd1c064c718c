// Counts bytes into 256 bins.

#define FOR_EACH(i, n) for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)

__global__ void in_global(unsigned* bins, const unsigned char* in, int n) {
  FOR_EACH(i, n) atomicAdd(&bins[in[i]], 1);
}

template <class Count>
__global__ void in_shared(unsigned* bins, const unsigned char* in, int n) {
  __shared__ Count counts[256];
  counts[threadIdx.x] = 0;
  __syncthreads();
  FOR_EACH(i, n) atomicAdd(&counts[in[i]], Count{1});
  __syncthreads();
  if (counts[threadIdx.x] > 0) atomicAdd(&bins[threadIdx.x], static_cast<unsigned>(counts[threadIdx.x]));
}

__global__ void one_for_all_alike(unsigned* bins, const unsigned char* in, int n) {
  __shared__ unsigned counts[8][256];
  for (int warp = 0; warp < 8; ++warp) counts[warp][threadIdx.x] = 0;
  __syncthreads();
  FOR_EACH(i, n) {
    const unsigned alike = __match_any_sync(~0U, in[i]);
    if (__ffs(alike) - 1 == threadIdx.x % 32) counts[threadIdx.x / 32][in[i]] += __popc(alike);
    __syncwarp();
  }
  __syncthreads();
  unsigned sum = 0;
  for (int warp = 0; warp < 8; ++warp) sum += counts[warp][threadIdx.x];
  atomicAdd(&bins[threadIdx.x], sum);
}

// Kernels that cannot be compiled, run or traced, each beside one that can.

__device__ unsigned thread() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ unsigned shared_address(void* pointer) { return __cvta_generic_to_shared(pointer); }

__global__ void copy(unsigned* out, const unsigned* in) { out[thread()] = in[thread()]; }

#ifdef WORDS
__global__ void through_a_tile(unsigned* out, const unsigned* in) {
  static_assert(WORDS >= 128, "the tile is smaller than a block");
  __shared__ unsigned tile[WORDS];
  tile[threadIdx.x ^ 1] = in[thread() ^ 1];
  __syncthreads();
  out[thread()] = tile[threadIdx.x];
}
#endif

// The load is never reached, as the grid is smaller.
__global__ void with_a_tensor_load(unsigned* out, const unsigned* in) {
  __shared__ alignas(128) unsigned tile[256];
  __shared__ unsigned long long barrier;
  if (gridDim.x > 1000) {
    asm volatile(
        "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%3, %3}], [%2];" ::"r"(
            shared_address(tile)), "l"(in), "r"(shared_address(&barrier)), "r"(0));
  }
  out[thread()] = in[thread()];
}

__noinline__ __device__ unsigned hoard(const volatile unsigned* in) {
  unsigned held[80], sum = 0;
#pragma unroll
  for (int i = 0; i < 80; ++i) held[i] = in[i];
#pragma unroll
  for (int i = 79; i >= 0; --i) sum += held[i] ^ in[i];
  return sum;
}
__global__ void __launch_bounds__(1024, 2) calls_a_spiller(unsigned* out, const unsigned* in) {
  out[thread()] = in[thread()] + hoard(in);
}

// Each warp stores four 8x8 matrices, which takes four wavefronts.
__global__ void by_stmatrix(unsigned* out, const unsigned* in) {
  __shared__ alignas(16) unsigned tile[4][128];
  unsigned* mine = tile[threadIdx.x / 32];
  const unsigned lane = threadIdx.x % 32;
  asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %1, %1, %1};" ::"r"(shared_address(mine + 4 * lane)),
               "r"(in[thread()]) : "memory");
  __syncwarp();
  out[thread()] = mine[lane];
}

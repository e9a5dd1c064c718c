// Launches that are long enough to be traced on all cores, with flaws that only late blocks have.

enum Flaw { kNone, kReadsAnotherBlock, kOverwritesTheFirst, kOverruns, kLacksABarrier };

template <Flaw F>
__global__ void reverse(int* out, const int* in) {
  __shared__ int tile[256];
  const int first = blockIdx.x * 256, last_block = gridDim.x - 1;
  tile[threadIdx.x] = in[first + threadIdx.x * (blockIdx.x % 3 + 1) % 256];
  if (F != kLacksABarrier || blockIdx.x % 1000 != 999) __syncthreads();
  out[first + threadIdx.x] = tile[255 - threadIdx.x];
  if (threadIdx.x != 0 || blockIdx.x != last_block) return;
  if (F == kReadsAnotherBlock) out[first] += out[first / 2] - out[first / 2 + 1];
  if (F == kOverwritesTheFirst) out[0] = -1;
  if (F == kOverruns) out[first + 256] = 0;
}

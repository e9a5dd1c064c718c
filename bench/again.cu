// A copy that starts over when its grid has more blocks than it needs: the same result, in a chosen longer
// time.
__global__ void copy(uint4* out, const uint4* in, unsigned blocks) {
  const size_t i = size_t{blockIdx.x % blocks} * blockDim.x + threadIdx.x;
  out[i] = in[i];
}

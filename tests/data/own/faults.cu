__global__ void flip(int* out, const int* in, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = in[i] ^ 1;
}

__global__ void illegal_address(int* out, const int* /*in*/, int n) { out[static_cast<long>(n) << 24] = 1; }

__global__ void never_ends(int* out, const volatile int* in, int /*n*/) {
  while (in[0] == in[0]) {
  }
  out[0] = 1;
}

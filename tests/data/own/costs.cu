// Costs that plain loads and stores do not show, and costs inside helpers.

__constant__ float weights[32] = {1, 2, 3};

__device__ inline float fetch(const float* in, int stride) {
  return in[threadIdx.x * stride];
}

__global__ void two_calls(float* out, const float* in) {
  const float near = fetch(in, 1);
  const float far = fetch(in, 8);
  out[threadIdx.x * 2] = near +
                         far;
}

__global__ void many_kinds(float* out, const float* in) {
  __shared__ float tile[32 * 32];
  const int t = threadIdx.x;
  float sum = in[t * 8];
  sum += in[t * 8 + 256];
  sum += in[t * 8 + 512];
  sum += in[t * 8 + 768];
  tile[t * 2] = sum;
  __syncwarp();
  out[t] = tile[(t ^ 1) * 2] + weights[t % 4];
}

__global__ void one_counter(float* out, const float* in) {
  atomicAdd(out + threadIdx.x / 16, in[threadIdx.x]);
}

__global__ void own_counters(float* out, const float* in) {
  atomicAdd(out + blockIdx.x * 32 + threadIdx.x, in[threadIdx.x]);
}

// The reference of every matrix product here: c[m][n] is a[m][k] times the transpose of b[n][k].
#pragma once

template <class C, class A, class B = A>
__global__ void plain_gemm(C* c, const A* a, const B* b, int n, int k) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  // The inputs are small whole numbers, so a float holds every sum exactly.
  float sum = 0;
  for (int j = 0; j < k; ++j) sum += float(a[i / n * k + j]) * float(b[i % n * k + j]);
  c[i] = C(sum);
}

#pragma once

template <int kFactor>
__device__ float scaled(float value) {
  return kFactor * value;
}

// Stands in for a driver that cannot serve: FAKE_CUDA_VERSION is its version, and it sees no card. With
// FAKE_CUDA_HANGS set, it never starts.

#include <unistd.h>

#include <cstdlib>

extern "C" int cuDriverGetVersion(int* version) {
  *version = std::atoi(std::getenv("FAKE_CUDA_VERSION"));
  return 0;
}

extern "C" int cuInit(unsigned /*flags*/) {
  while (std::getenv("FAKE_CUDA_HANGS") != nullptr) pause();
  return 100;
}

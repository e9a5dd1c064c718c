#include "gpu/driver.hpp"

#include <fmt/format.h>

#include <cstdlib>

#include "util/error.hpp"

namespace gpumem::gpu {
namespace {

std::string no_card() {
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
  if (visible == nullptr) return "the NVIDIA driver sees no card; check with nvidia-smi";
  return fmt::format("the NVIDIA driver sees no card with CUDA_VISIBLE_DEVICES='{}'", visible);
}

// Errors that a kernel causes and that surface in a later call, whose name would only mislead.
bool is_kernel_fault(CUresult result) {
  return result == CUDA_ERROR_ILLEGAL_ADDRESS || result == CUDA_ERROR_LAUNCH_TIMEOUT ||
         result == CUDA_ERROR_ASSERT ||
         (result >= CUDA_ERROR_HARDWARE_STACK_ERROR && result <= CUDA_ERROR_LAUNCH_FAILED);
}

}  // namespace

const SharedLibrary& driver() {
  static const SharedLibrary library("libcuda.so.1");
  return library;
}

void start_driver() {
  // One queue is all that gpumem uses, and setting up the default eight takes 50 ms more.
  setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1", 0);
  try {
    driver();
  } catch (const Unsupported& reason) {
    throw NoGpuError(fmt::format("no NVIDIA driver is installed ({})", reason.what()));
  }

  int version = 0;
  const CUresult asked = CU_FUNCTION(cuDriverGetVersion)(&version);
  if (asked == CUDA_SUCCESS && version / 1000 < CUDA_VERSION / 1000) {
    throw NoGpuError(
        fmt::format("the NVIDIA driver serves CUDA {}.{}, but gpumem was built with CUDA {}; update the "
                    "driver, or build with an older toolkit",
                    version / 1000, version % 1000 / 10, CUDA_VERSION / 1000));
  }

  const CUresult started = CU_FUNCTION(cuInit)(0);
  if (started == CUDA_ERROR_NO_DEVICE) throw NoGpuError(no_card());
  if (started == CUDA_ERROR_STUB_LIBRARY)
    throw NoGpuError("libcuda.so.1 is the toolkit's stub, not an NVIDIA driver");
  if (started != CUDA_SUCCESS) throw NoGpuError("the NVIDIA driver does not start: " + describe(started));
}

std::string describe(CUresult result) {
  const char* text = nullptr;
  CU_FUNCTION(cuGetErrorString)(result, &text);
  return fmt::format("{} (CUDA error {})", text != nullptr ? text : "unknown", static_cast<int>(result));
}

void check(CUresult result, const char* call) {
  if (result == CUDA_SUCCESS) return;
  throw std::runtime_error(is_kernel_fault(result) ? describe(result)
                                                   : fmt::format("{}: {}", call, describe(result)));
}

}  // namespace gpumem::gpu

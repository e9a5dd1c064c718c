#include "gpu/cublas.hpp"

#include <cublas_v2.h>
#include <fmt/format.h>

#include "util/error.hpp"

namespace gpumem::gpu {
namespace {

const SharedLibrary& library() {
  static const SharedLibrary opened(fmt::format("libcublas.so.{}", CUBLAS_VER_MAJOR));
  return opened;
}

void check_cublas(cublasStatus_t status, const char* call) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  const std::string why =
      fmt::format("{}: {}", call, GPUMEM_FUNCTION(library(), cublasGetStatusString)(status));
  if (status == CUBLAS_STATUS_EXECUTION_FAILED) throw std::runtime_error(why);
  throw Unsupported(why);
}

#define CUBLAS_CALL(name, ...) check_cublas(GPUMEM_FUNCTION(library(), name)(__VA_ARGS__), #name)

// cuBLAS is column-major: to it, the input is cols x rows and the output rows x cols.
template <class T>
cublasStatus_t transpose(auto* geam, cublasHandle_t handle, const LibraryTranspose& call,
                         const Bindings& bindings) {
  const T one = 1;
  const T zero = 0;
  const auto* in = reinterpret_cast<const T*>(bindings.at(call.from.index).address);
  auto* out = reinterpret_cast<T*>(bindings.at(call.to.index).address);
  const auto rows = static_cast<int64_t>(call.rows);
  const auto cols = static_cast<int64_t>(call.cols);
  return geam(handle, CUBLAS_OP_T, CUBLAS_OP_N, rows, cols, &one, in, cols, &zero, out, rows, out, rows);
}

}  // namespace

Cublas::Cublas(CUstream stream) {
  cublasHandle_t handle = nullptr;
  CUBLAS_CALL(cublasCreate, &handle);
  handle_ = {handle, GPUMEM_FUNCTION(library(), cublasDestroy)};
  CUBLAS_CALL(cublasSetStream, handle, stream);
}

void Cublas::enqueue(const LibraryTranspose& call, const Bindings& bindings) const {
  check_cublas(
      call.type == DType::f32
          ? transpose<float>(GPUMEM_FUNCTION(library(), cublasSgeam_64), handle_.get(), call, bindings)
          : transpose<double>(GPUMEM_FUNCTION(library(), cublasDgeam_64), handle_.get(), call, bindings),
      "geam");
}

// Column-major, the same bytes say that C' = B' A'. The default math mode keeps fp32 off the tensor cores.
void Cublas::enqueue(const LibraryProduct& call, const Bindings& bindings) const {
  const float one = 1;
  const float zero = 0;
  const auto matrix = [&](BufferId buffer) {
    return reinterpret_cast<float*>(bindings.at(buffer.index).address);
  };
  CUBLAS_CALL(cublasSgemm, handle_.get(), CUBLAS_OP_N, CUBLAS_OP_N, call.n, call.m, call.k, &one,
              matrix(call.b), call.n, matrix(call.a), call.k, &zero, matrix(call.c), call.n);
}

}  // namespace gpumem::gpu

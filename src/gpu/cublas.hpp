#pragma once

#include "experiment/work.hpp"
#include "gpu/driver.hpp"

struct cublasContext;

namespace gpumem::gpu {

class Cublas {
 public:
  // Throws Unsupported if the library is not installed.
  explicit Cublas(CUstream stream);

  void enqueue(const LibraryTranspose& call, const Bindings& bindings) const;
  void enqueue(const LibraryProduct& call, const Bindings& bindings) const;

 private:
  Owned<cublasContext*> handle_;
};

}  // namespace gpumem::gpu

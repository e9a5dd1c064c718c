#pragma once

#include <cuda.h>

#include <memory>
#include <type_traits>

#include "gpu/shared_library.hpp"

namespace gpumem::gpu {

const SharedLibrary& driver();

// Throws NoGpuError, naming the cause, unless there is a driver that is new enough and sees a card.
void start_driver();

std::string describe(CUresult result);

// Throws std::runtime_error unless `result` is success.
void check(CUresult result, const char* call);

// Owns a handle. After a fault the driver refuses to release anything, which is no further news.
template <class Handle>
using Owned = std::shared_ptr<std::remove_pointer_t<Handle>>;

}  // namespace gpumem::gpu

#define CU_FUNCTION(name) GPUMEM_FUNCTION(::gpumem::gpu::driver(), name)
#define CU_CALL(name, ...) ::gpumem::gpu::check(CU_FUNCTION(name)(__VA_ARGS__), #name)

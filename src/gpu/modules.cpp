#include "gpu/modules.hpp"

#include <fmt/format.h>

#include <array>

#include "util/error.hpp"
#include "util/units.hpp"

namespace gpumem::gpu {
namespace {

// What helps where a module is sound, but not for this card or this driver.
const char* remedy_for(CUresult result) {
  switch (result) {
    case CUDA_ERROR_NO_BINARY_FOR_GPU: return "it was compiled for other cards";
    case CUDA_ERROR_UNSUPPORTED_PTX_VERSION: return "its PTX is newer than the driver; update the driver";
    case CUDA_ERROR_INVALID_IMAGE: return "is the nvcc that made it newer than the driver?";
    case CUDA_ERROR_JIT_COMPILER_NOT_FOUND: return "the driver's libnvidia-ptxjitcompiler is missing";
    default: return nullptr;
  }
}

CUmodule load_module(const Module& module) {
  std::array<char, 2048> log{};
  std::array options{CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  std::array<void*, 2> values{log.data(), reinterpret_cast<void*>(log.size())};
  CUmodule loaded = nullptr;
  const CUresult result = CU_FUNCTION(cuModuleLoadDataEx)(&loaded, module.image().data(), options.size(),
                                                          options.data(), values.data());
  if (result == CUDA_SUCCESS) return loaded;
  const std::string failure = fmt::format("cannot load {}: {}", module.name(), describe(result));
  if (const char* remedy = remedy_for(result)) throw Unsupported(failure + ": " + remedy);
  throw std::runtime_error(failure + " " + log.data());
}

}  // namespace

CUmodule Modules::loaded(const ModulePtr& module) {
  CUmodule& handle = modules_[module];
  if (handle == nullptr) handle = load_module(*module);
  return handle;
}

CUfunction Modules::function(const Launch& launch) {
  CUfunction& function = functions_[{launch.module, launch.kernel}];
  if (function == nullptr)
    CU_CALL(cuModuleGetFunction, &function, loaded(launch.module),
            launch.module->kernel(launch.kernel).symbol.c_str());
  return function;
}

const Modules::Variable* Modules::variable(const ModulePtr& module, const std::string& symbol) {
  if (const auto known = variables_.find({module, symbol}); known != variables_.end()) return &known->second;
  CUdeviceptr address = 0, copy = 0;
  size_t bytes = 0;
  const CUresult result = CU_FUNCTION(cuModuleGetGlobal)(&address, &bytes, loaded(module), symbol.c_str());
  if (result == CUDA_ERROR_NOT_FOUND) return nullptr;
  check(result, "cuModuleGetGlobal");
  // The copy starts as far into a word as the variable does, so that the two can be compared by words.
  CU_CALL(cuMemAlloc, &copy, round_up(bytes, 8) + 8);
  copy += address % 8;
  CU_CALL(cuMemcpyDtoDAsync, copy, address, bytes, stream_);
  return &(variables_[{module, symbol}] = {{address, bytes}, {copy, bytes}});
}

std::vector<const Modules::Variable*> Modules::written_by(const Work& work) {
  std::vector<const Variable*> written;
  for (const Launch* launch : work.launches()) {
    for (const std::string& symbol : launch->written_variables) {
      if (const Variable* found = variable(launch->module, symbol)) written.push_back(found);
    }
  }
  return written;
}

}  // namespace gpumem::gpu

#include "gpu/stream.hpp"

#include <fmt/format.h>
#include <nvtx3/nvToolsExt.h>

#include <array>

#include "util/error.hpp"
#include "util/units.hpp"

namespace gpumem::gpu {
namespace {

int attribute(CUfunction function, CUfunction_attribute which) {
  int value = 0;
  CU_CALL(cuFuncGetAttribute, &value, which, function);
  return value;
}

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

Stream::Stream(const Device& device) : device_(device) {
  CU_CALL(cuDeviceGet, &card_, device.index);
  CUcontext context = nullptr;
  if (const CUresult result = CU_FUNCTION(cuDevicePrimaryCtxRetain)(&context, card_);
      result != CUDA_SUCCESS) {
    throw NoGpuError(fmt::format("cannot use GPU {} ({}): {}", device.index, device.name, describe(result)));
  }
  CU_CALL(cuCtxSetCurrent, context);
  CUstream stream = nullptr;
  CU_CALL(cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING);
  stream_ = {stream, CU_FUNCTION(cuStreamDestroy)};
}

// Releasing the context frees all that it holds, and lets a profiler finish its report.
Stream::~Stream() {
  cublas_.reset();
  stream_.reset();
  CU_FUNCTION(cuDevicePrimaryCtxRelease)(card_);
}

CUfunction Stream::function(const Launch& launch) {
  CUfunction& function = functions_[{launch.module, launch.kernel}];
  if (function == nullptr) {
    CUmodule& module = modules_[launch.module];
    if (module == nullptr) module = load_module(*launch.module);
    CU_CALL(cuModuleGetFunction, &function, module, launch.module->kernel(launch.kernel).symbol.c_str());
  }
  return function;
}

CUtexObject Stream::texture(Region region, uint32_t channels) {
  CUtexObject& texture = textures_[{region.address, region.bytes, channels}];
  if (texture != 0) return texture;

  constexpr CUarray_format kFormat = CU_AD_FORMAT_UNSIGNED_INT32;
  size_t most = 0;
  CU_CALL(cuDeviceGetTexture1DLinearMaxWidth, &most, kFormat, channels, card_);
  if (const uint64_t texels = region.bytes / sizeof(uint32_t) / channels; texels > most)
    throw Unsupported(fmt::format("needs a texture of {} elements, and this card allows {}", texels, most));

  CUDA_RESOURCE_DESC resource{.resType = CU_RESOURCE_TYPE_LINEAR};
  resource.res.linear = {region.address, kFormat, channels, region.bytes};
  const CUDA_TEXTURE_DESC sampling{.flags = CU_TRSF_READ_AS_INTEGER};
  CU_CALL(cuTexObjectCreate, &texture, &resource, &sampling, nullptr);
  return texture;
}

std::vector<std::string> Stream::bind(const Launch& launch, const Bindings& bindings) {
  std::vector<std::string> values(launch.args.size());
  for (size_t i = 0; i < values.size(); ++i)
    values[i] = launch.args[i].bound(bindings, std::bind_front(&Stream::texture, this));
  return values;
}

Cublas& Stream::cublas() { return cublas_ ? *cublas_ : cublas_.emplace(handle()); }

Figures Stream::load(const Work& work) {
  if (const auto* launch = std::get_if<Launch>(&work)) return load_kernel(*launch);
  if (!std::holds_alternative<MemcpyCall>(work)) cublas();
  return {};
}

Figures Stream::load_kernel(const Launch& launch) {
  CUfunction kernel = function(launch);
  const int registers = attribute(kernel, CU_FUNC_ATTRIBUTE_NUM_REGS);
  const uint64_t shared_bytes = attribute(kernel, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES) + launch.shared_bytes;
  const uint64_t most_threads = attribute(kernel, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  if (const std::string why = launch.refusal(); !why.empty()) throw Unsupported(why);
  if (shared_bytes > device_.shared_bytes_per_block)
    throw Unsupported(too_much_shared(shared_bytes, device_));
  if (launch.block.volume() > most_threads) {
    throw Unsupported(
        fmt::format("a block of {} threads is past the {} that its {} registers or its launch bounds allow",
                    launch.block.volume(), most_threads, registers));
  }

  keep_variables(launch);

  // Another variant may launch the same kernel with more.
  const int dynamic_bytes = static_cast<int>(launch.shared_bytes);
  if (dynamic_bytes > attribute(kernel, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)) {
    CU_CALL(cuFuncSetAttribute, kernel, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, dynamic_bytes);
  }
  const int threads = static_cast<int>(launch.block.volume());
  int blocks = 0;
  CU_CALL(cuOccupancyMaxActiveBlocksPerMultiprocessor, &blocks, kernel, threads, launch.shared_bytes);
  const double grid_per_sm = static_cast<double>(launch.grid.volume()) / device_.multiprocessors;
  const double warps = std::min<double>(blocks, grid_per_sm) * static_cast<double>(divide_up(threads, 32));
  return {{"registers", registers},
          {"shared_bytes", shared_bytes},
          {"local_bytes", attribute(kernel, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)},
          {"occupancy", 32.0 * warps / device_.threads_per_multiprocessor}};
}

void Stream::enqueue(const Work& work, const Bindings& bindings) {
  if (const auto* copy = std::get_if<MemcpyCall>(&work)) {
    const Region from = bindings.at(copy->from.index);
    CU_CALL(cuMemcpyDtoDAsync, bindings.at(copy->to.index).address, from.address, from.bytes, handle());
  } else if (const auto* transpose = std::get_if<CublasTranspose>(&work)) {
    cublas().enqueue(*transpose, bindings);
  } else if (const auto* product = std::get_if<CublasProduct>(&work)) {
    cublas().enqueue(*product, bindings);
  } else {
    const auto& launch = std::get<Launch>(work);
    std::vector<std::string> values = bind(launch, bindings);
    std::vector<void*> pointers(values.size());
    for (size_t i = 0; i < values.size(); ++i) pointers[i] = values[i].data();
    CU_CALL(cuLaunchKernel, function(launch), launch.grid.x, launch.grid.y, launch.grid.z, launch.block.x,
            launch.block.y, launch.block.z, launch.shared_bytes, handle(), pointers.data(), nullptr);
  }
}

void Stream::keep_variables(const Launch& launch) {
  for (const std::string& symbol : launch.written_variables) {
    if (variables_.contains({launch.module, symbol})) continue;
    CUdeviceptr address = 0, copy = 0;
    size_t bytes = 0;
    const CUresult result =
        CU_FUNCTION(cuModuleGetGlobal)(&address, &bytes, modules_.at(launch.module), symbol.c_str());
    if (result == CUDA_ERROR_NOT_FOUND) continue;  // the assembler dropped it
    check(result, "cuModuleGetGlobal");
    // The copy starts as far into a word as the variable does, so that the two can be compared by words.
    CU_CALL(cuMemAlloc, &copy, round_up(bytes, 8) + 8);
    copy += address % 8;
    CU_CALL(cuMemcpyDtoDAsync, copy, address, bytes, handle());
    variables_[{launch.module, symbol}] = {{address, bytes}, {copy, bytes}};
  }
}

std::vector<Stream::Variable> Stream::variables_of(const Work& work) const {
  std::vector<Variable> found;
  if (const auto* launch = std::get_if<Launch>(&work)) {
    for (const std::string& symbol : launch->written_variables) {
      if (const auto kept = variables_.find({launch->module, symbol}); kept != variables_.end())
        found.push_back(kept->second);
    }
  }
  return found;
}

void Stream::restore_variables(const Work& work) const {
  for (const auto& [now, as_loaded] : variables_of(work))
    CU_CALL(cuMemcpyDtoDAsync, now.address, as_loaded.address, now.bytes, handle());
}

void Stream::wait() const { CU_CALL(cuStreamSynchronize, handle()); }

void Stream::run_labelled(const std::function<void()>& enqueue_work) const {
  nvtxRangePushA(label_.c_str());
  enqueue_work();
  wait();
  nvtxRangePop();
}

}  // namespace gpumem::gpu

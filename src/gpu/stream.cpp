#include "gpu/stream.hpp"

#include <fmt/format.h>
#include <nvtx3/nvToolsExt.h>

#include <algorithm>
#include <bit>

#include "gpu/launching.hpp"
#include "util/error.hpp"
#include "util/overloaded.hpp"
#include "util/units.hpp"

namespace gpumem::gpu {
namespace {

CUdevice make_current(const Device& device) {
  CUdevice card = 0;
  CU_CALL(cuDeviceGet, &card, device.index);
  CUcontext context = nullptr;
  if (const CUresult result = CU_FUNCTION(cuDevicePrimaryCtxRetain)(&context, card); result != CUDA_SUCCESS)
    throw NoGpuError(fmt::format("cannot use GPU {} ({}): {}", device.index, device.name, describe(result)));
  CU_CALL(cuCtxSetCurrent, context);
  return card;
}

Owned<CUstream> make_stream() {
  CUstream stream = nullptr;
  CU_CALL(cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING);
  return {stream, CU_FUNCTION(cuStreamDestroy)};
}

}  // namespace

Launch helper_launch(const char* kernel, Region over, std::vector<Argument> args, const Device& device) {
  constexpr uint64_t kThreads = 256;
  const uint64_t blocks =
      std::clamp<uint64_t>(divide_up(over.words(), kThreads), 1, 32 * device.multiprocessors);
  return {embedded_module("verify"), kernel, {blocks}, {kThreads}, std::move(args)};
}

Stream::Stream(const Device& device) : device_(device), card_(make_current(device)), stream_(make_stream()) {}

// Releasing the context frees all that it holds, and lets a profiler finish its report.
Stream::~Stream() {
  cublas_.reset();
  stream_.reset();
  CU_FUNCTION(cuDevicePrimaryCtxRelease)(card_);
}

Cublas& Stream::cublas() { return cublas_ ? *cublas_ : cublas_.emplace(handle()); }

Figures Stream::load(const Step& step) {
  return std::visit(Overloaded{[&](const Launch& launch) {
                                 return ready_kernel(modules_.function(launch), launch, device_);
                               },
                               [](const Fill&) { return Figures(); }, [](const Copy&) { return Figures(); },
                               [&](const LibraryCall&) {
                                 cublas();
                                 return Figures();
                               }},
                    step);
}

std::vector<std::string> Stream::bind(const Launch& launch, const Bindings& bindings) {
  const Descriptors descriptors = descriptors_.descriptors();
  std::vector<std::string> values(launch.args.size());
  for (size_t i = 0; i < values.size(); ++i) values[i] = launch.args[i].bound(bindings, descriptors);
  return values;
}

void Stream::prepare(const Work& work, const Bindings& bindings) {
  modules_.written_by(work);
  const Bindings placed = with_placements(work, bindings);
  for (const Launch* launch : work.launches()) bind(*launch, placed);
}

void Stream::enqueue(const Step& step, const Bindings& bindings) {
  std::visit(Overloaded{[&](const Launch& launch) {
                          launch_kernel(modules_.function(launch), launch, bind(launch, bindings), handle());
                        },
                        [&](const Fill& each) { fill(each, each.to.in(bindings)); },
                        [&](const Copy& each) { copy(each.to.in(bindings).address, each.from.in(bindings)); },
                        [&](const LibraryCall& call) {
                          std::visit([&](const auto& which) { cublas().enqueue(which, bindings); }, call);
                        }},
             step);
}

void Stream::copy(Address to, Region from) const {
  CU_CALL(cuMemcpyAsync, to, from.address, from.bytes, handle());
}

// The driver's memset repeats up to four bytes, and is what a program would call.
void Stream::fill(const Fill& step, Region region) {
  const uint64_t word = pattern_word(step.pattern(), 0);
  if (word == std::rotl(word, 8)) {
    CU_CALL(cuMemsetD8Async, region.address, static_cast<uint8_t>(word), region.bytes, handle());
  } else if (word == std::rotl(word, 16)) {
    CU_CALL(cuMemsetD16Async, region.address, static_cast<uint16_t>(word), region.bytes / 2, handle());
  } else if (word == std::rotl(word, 32)) {
    CU_CALL(cuMemsetD32Async, region.address, static_cast<uint32_t>(word), region.bytes / 4, handle());
  } else {
    enqueue(helper_launch("fill", region, {region, step.pattern()}, device_), {});
  }
}

Bindings Stream::with_placements(const Work& work, Bindings bindings) {
  for (const Placement& placement : work.placements) {
    const Modules::Variable* variable = modules_.variable(placement.module, placement.symbol);
    if (variable != nullptr && placement.is_written)
      bindings.at(placement.buffer.index).address = variable->now.address;
  }
  return bindings;
}

void Stream::enqueue_all(const std::vector<Step>& steps, const Bindings& bindings) {
  for (const Step& step : steps) enqueue(step, bindings);
}

void Stream::enqueue_before(const Work& work, const Bindings& bindings) {
  for (const Placement& placement : work.placements) {
    if (const Modules::Variable* variable = modules_.variable(placement.module, placement.symbol))
      copy(variable->now.address, bindings.at(placement.buffer.index));
  }
  enqueue_all(work.before, with_placements(work, bindings));
}

void Stream::enqueue_timed(const Work& work, const Bindings& bindings) {
  enqueue_all(work.timed, with_placements(work, bindings));
}

void Stream::enqueue_after(const Work& work, const Bindings& bindings) {
  const Bindings placed = with_placements(work, bindings);
  enqueue_all(work.after, placed);
  for (size_t i = 0; i < bindings.size(); ++i) {
    if (placed[i].address != bindings[i].address) copy(bindings[i].address, placed[i]);
  }
}

void Stream::restore_variables(const Work& work) {
  std::vector<const Modules::Variable*> variables = modules_.written_by(work);
  for (const Placement& placement : work.placements)
    variables.push_back(modules_.variable(placement.module, placement.symbol));
  for (const Modules::Variable* variable : variables) {
    if (variable != nullptr) copy(variable->now.address, variable->as_loaded);
  }
}

void Stream::wait() const { CU_CALL(cuStreamSynchronize, handle()); }

void Stream::run_labelled(const std::function<void()>& enqueue_work) const {
  nvtxRangePushA(label_.c_str());
  enqueue_work();
  wait();
  nvtxRangePop();
}

}  // namespace gpumem::gpu

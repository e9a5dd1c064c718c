#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "util/error.hpp"
#include "gpu/counters.hpp"
#include "gpu/device_memory.hpp"
#include "gpu/gpu.hpp"
#include "gpu/graph_stopwatch.hpp"

namespace gpumem::gpu {
namespace {

constexpr int kOldestSm = 75;

class GpuExecutor final : public Executor {
 public:
  explicit GpuExecutor(const Device& device)
      : device_(device), stream_(device), memory_(stream_, device), stopwatch_(stream_, device.uuid) {
    try {
      stream_.load(empty_launch());
    } catch (const Unsupported& reason) {
      throw NoGpuError(
          fmt::format("{}\nFor machine code that suits {}, build with -DGPUMEM_ARCHITECTURES={}.",
                      reason.what(), device.name, device.sm));
    }
  }

  const Device& device() const override { return device_; }
  Memory& memory() override { return memory_; }
  Figures load(const Work& work) override { return stream_.load(work); }

  Execution execute(const Work& work, const Bindings& bindings, Needs /*needs*/) override {
    stream_.load(work);
    stream_.run_labelled([&] { stream_.enqueue(work, bindings); });
    const bool changed =
        std::ranges::any_of(stream_.variables_of(work), [&](const Stream::Variable& variable) {
          return memory_.first_difference(variable.now, variable.as_loaded).has_value();
        });
    if (changed) stream_.restore_variables(work);
    return {.changed_variables = changed};
  }

  void label(const std::string& name) override { stream_.set_label(name); }

  Stopwatch* stopwatch() override {
    if (counters_) counters_->detach();  // nothing is timed under a profiler
    return is_instrumented() ? nullptr : &stopwatch_;
  }

  Traffic count(const Work& work, const Bindings& bindings, const std::function<void()>& reset) override {
    if (is_instrumented()) throw Unsupported("another tool is attached to this process");
    if (!counters_) counters_.emplace(device_.index);
    Traffic traffic = counters_->count(
        [&] {
          stream_.restore_variables(work);
          reset();
          stream_.wait();
        },
        [&] { stream_.run_labelled([&] { stream_.enqueue(work, bindings); }); });
    stream_.restore_variables(work);
    return traffic;
  }

 private:
  Device device_;
  Stream stream_;
  DeviceMemory memory_;
  GraphStopwatch stopwatch_;
  std::optional<Counters> counters_;
};

}  // namespace

bool is_instrumented() {
  return std::getenv("NV_NSIGHT_INJECTION_PORT_BASE") != nullptr ||
         std::getenv("NV_SANITIZER_INJECTION_PORT_BASE") != nullptr;
}

std::unique_ptr<Executor> open(int index, const std::function<void(const std::string&)>& warn) {
  const std::vector<Device> found = devices();
  if (index >= static_cast<int>(found.size())) {
    throw InputError(
        fmt::format("--device: there is no GPU {}; 'gpumem devices' lists the {} here", index, found.size()));
  }
  const Device& device = found[index];
  if (device.sm < kOldestSm) {
    throw NoGpuError(fmt::format("{} has compute capability {}.{}, and gpumem needs 7.5 or newer",
                                 device.name, device.sm / 10, device.sm % 10));
  }
  if (is_instrumented()) warn("a profiler or sanitizer is attached: variants are verified, but not timed");
  return std::make_unique<GpuExecutor>(device);
}

}  // namespace gpumem::gpu

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "gpu/counters.hpp"
#include "gpu/device_memory.hpp"
#include "gpu/gpu.hpp"
#include "gpu/graph_stopwatch.hpp"
#include "util/error.hpp"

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
  Figures load(const Step& step) override { return stream_.load(step); }

  Execution execute(const Work& work, const Bindings& bindings, Needs /*needs*/) override {
    for (const Step* step : work.steps()) stream_.load(*step);
    stream_.prepare(work, bindings);
    stream_.enqueue_before(work, bindings);
    stream_.run_labelled([&] { stream_.enqueue_timed(work, bindings); });
    stream_.enqueue_after(work, bindings);
    const bool changed =
        std::ranges::any_of(stream_.variables_written_by(work), [&](const Modules::Variable* variable) {
          return memory_.first_difference(variable->now, variable->as_loaded).has_value();
        });
    stream_.restore_variables(work);
    stream_.wait();  // so that a fault in an untimed step is blamed on this work
    return {.changed_variables = changed};
  }

  void label(const std::string& name) override { stream_.set_label(name); }

  Stopwatch* stopwatch() override {
    if (counters_) counters_->detach();  // nothing is timed under a profiler
    return is_instrumented() ? nullptr : &stopwatch_;
  }

  Figures count(const Work& work, const Bindings& bindings, const std::function<void()>& reset,
                const std::function<void()>& flush) override {
    if (is_instrumented()) throw Unsupported("another tool is attached to this process");
    if (!counters_) counters_.emplace(device_.index);
    stream_.prepare(work, bindings);
    const auto set_up = [&] {
      stream_.restore_variables(work);
      reset();
      stream_.enqueue_before(work, bindings);
      flush();
      stream_.wait();
    };
    const auto run = [&] { stream_.run_labelled([&] { stream_.enqueue_timed(work, bindings); }); };
    const Figures counts = counters_->count(work.timed.size(), set_up, run);
    stream_.restore_variables(work);
    return counts;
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

#pragma once

// An executor whose kernels are lambdas on host memory and whose times come from a script.

#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "executor/executor.hpp"
#include "executor/host_memory.hpp"
#include "experiment/experiment.hpp"
#include "util/units.hpp"

namespace gpumem::testing {

template <class T>
std::span<T> elements(Region region) {
  return {reinterpret_cast<T*>(region.address), region.bytes / sizeof(T)};
}

class ScriptedExecutor final : public Executor, public Stopwatch {
 public:
  struct Kernel {
    std::function<void(const Bindings&)> body;
    std::function<double(int sample)> launch_us = [](int) { return 100.0; };
    Execution execution;
  };
  struct PreparedBatch {
    std::string kernel;
    std::vector<Bindings> launches;
    size_t untimed;
  };

  explicit ScriptedExecutor(uint64_t memory_bytes = 64 * kMiB) : memory_(memory_bytes) {}

  const Device& device() const override { return card; }
  Memory& memory() override { return memory_; }
  Figures load(const Step& /*step*/) override { return {{"registers", 16}}; }
  Execution execute(const Work& work, const Bindings& bindings, Needs needs) override;
  Stopwatch* stopwatch() override { return this; }
  Batch prepare(const Work& work, const Rotation& rotation, std::function<void()> flush) override;
  double launch_cost_us() override { return 1; }
  bool has_to_wait() override { return waits(sampled.size()); }
  Clocks clocks() override { return scripted_clocks; }

  // 1000 GB/s at the pins.
  Device card{.name = "Scripted",
              .uuid = "GPU-0",
              .sm = 90,
              .l2_bytes = 16 * kKiB,
              .memory_clock_mhz = 4000,
              .memory_bus_bits = 1000};
  Clocks scripted_clocks{.sm_mhz = 1500};
  std::function<bool(size_t samples_so_far)> waits = [](size_t) { return false; };
  std::map<std::string, Kernel> kernels;  // "trouble" also serves for a library call

  std::vector<PreparedBatch> batches;
  std::vector<std::string> sampled;  // each sample's first kernel, in order

 private:
  Execution run(const std::vector<Step>& steps, const Bindings& bindings);

  HostMemory memory_;
};

// Of a kernel that only reads one buffer and only writes another.
Launch doubling_launch(const std::string& kernel, BufferId to, BufferId from);

// Buffer 0 is `in` and buffer 1 is `out`, of `count` u32 each. A variant's name is its kernel's.
Experiment doubling_experiment(const std::vector<std::string>& variants, uint64_t count = 1000);

// out[i] = 2 * in[i]
void double_all(const Bindings& bindings);

}  // namespace gpumem::testing

#pragma once

// A card forgives most races and stray reads. So while it works, other cores trace a few blocks of each
// variant.

#include <future>
#include <memory>

#include "executor/executor.hpp"

namespace gpumem {

class SpotCheck {
 public:
  using OpenTracer = std::function<std::unique_ptr<Executor>(const Device&)>;

  SpotCheck(OpenTracer open, Device device, uint64_t seed)
      : open_(std::move(open)), device_(std::move(device)), seed_(seed) {}

  // One for each variant of the experiment, which must outlive it. Only those that are `wanted` are traced,
  // and nothing is found in one that the tracer cannot run.
  std::future<std::vector<Execution>> start(const Experiment& experiment, std::vector<size_t> wanted);

 private:
  Execution trace(Executor& tracer, const Experiment& experiment, const Variant& variant) const;

  OpenTracer open_;
  Device device_;
  uint64_t seed_;
  std::vector<std::unique_ptr<Executor>> tracers_;  // one for each thread, which keeps what it has decoded
};

}  // namespace gpumem

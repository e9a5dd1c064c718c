#pragma once

#include <functional>
#include <memory>

#include "results/metrics.hpp"

namespace gpumem::gpu {

// Hardware counters, through CUPTI's range profiler.
class Counters {
 public:
  // Throws Unsupported, saying why counters cannot be had and how to allow them.
  explicit Counters(int device_index);
  ~Counters();

  // Calls `reset`, uncounted, and then `run`, which enqueues that many steps, as many times as the counters
  // need passes.
  Figures count(size_t steps, const std::function<void()>& reset, const std::function<void()>& run);

  // The profiler stays attached from one count to the next, since attaching takes longer than counting.
  void detach();

 private:
  class Profiler;
  std::unique_ptr<Profiler> profiler_;
};

}  // namespace gpumem::gpu

#pragma once

#include <optional>

#include "executor/executor.hpp"
#include "gpu/stream.hpp"

namespace gpumem::gpu {

// A batch is one CUDA graph with its two events inside, so the host's pace never enters the figure.
class GraphStopwatch final : public Stopwatch {
 public:
  GraphStopwatch(Stream& stream, std::string uuid);

  Batch prepare(const Work& work, const Rotation& rotation, std::function<void()> flush) override;
  double launch_cost_us() override { return costs().launch_us; }
  bool has_to_wait() override;
  Clocks clocks() override;

 private:
  using Enqueue = std::function<void()>;

  struct Costs {
    double launch_us;  // of an empty kernel
    double events_us;  // what the two events add to a batch
  };

  const Costs& costs();
  Enqueue turns(const Work& work, const Rotation& rotation, unsigned event_flags);
  Batch in_graph(const Work& work, const Rotation& rotation);
  Enqueue captured(const Enqueue& enqueue);
  Batch timed(Enqueue enqueue);

  Stream& stream_;
  std::string uuid_;
  Owned<CUevent> start_, stop_;
  std::optional<Costs> costs_;
};

}  // namespace gpumem::gpu

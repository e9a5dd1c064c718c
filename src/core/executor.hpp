#pragma once

// The seam between the engine and whatever runs launches: a GPU, the tracer, or a test's script.

#include <functional>
#include <optional>
#include <span>
#include <string>

#include "core/device.hpp"
#include "core/launch.hpp"
#include "core/memory.hpp"
#include "core/traffic.hpp"

namespace gpumem {

struct Resources {
  std::optional<int> registers;          // of a thread
  std::optional<uint64_t> shared_bytes;  // of a block, static plus dynamic
  std::optional<uint64_t> local_bytes;   // of a thread
  std::optional<double> occupancy;       // the share of the card's threads that this grid can keep resident
};

// What an executor noticed while it ran one launch. A GPU notices nothing.
struct Execution {
  Traffic traffic;
  std::string defect;    // makes the row wrong: a race, an access out of bounds
  std::string failure;   // makes the row failed: it never ends
  bool sampled = false;  // only some blocks ran: traffic is an estimate and the outputs are incomplete
};

// What the caller wants of one execution. A GPU runs every block and counts nothing, whatever is asked.
struct Needs {
  bool every_block = false;  // no sampling, unless the user limited the blocks
  bool counts = true;        // without them, Execution::traffic stays empty and a trace is faster
};

struct Clocks {
  std::optional<int> sm_mhz;
  bool throttled = false;
};

class Stopwatch {
 public:
  // Runs the batch once, and gives the microseconds that its timed launches took together.
  using Batch = std::function<double()>;

  virtual ~Stopwatch() = default;

  // One launch for each set of bindings, back to back; the first `untimed` lead into the rest.
  virtual Batch prepare(const Work& work, std::span<const Bindings> launches, size_t untimed) = 0;

  // The time of a launch that does nothing.
  virtual double launch_cost_us() = 0;

  // Whether an empty launch, made now, has to wait for another process's turn on the card to end.
  virtual bool has_to_wait() = 0;

  virtual Clocks clocks() = 0;
};

class Executor {
 public:
  virtual ~Executor() = default;

  virtual const Device& device() const = 0;
  virtual Memory& memory() = 0;

  // Loads what `work` needs. This and execute() throw Unsupported for work that cannot run here.
  virtual Resources load(const Work& work) = 0;

  // Runs `work` to its end.
  virtual Execution execute(const Work& work, const Bindings& bindings, Needs needs = {}) = 0;

  // Names the launches that follow, for a profiler's timeline.
  virtual void label(const std::string& /*name*/) {}

  // Null where time means nothing.
  virtual Stopwatch* stopwatch() { return nullptr; }

  // Runs `work` under hardware counters, as often as they need, calling `reset` before each time.
  // Throws Unsupported, saying why and how to allow them.
  virtual Traffic count(const Work& /*work*/, const Bindings& /*bindings*/,
                        const std::function<void()>& /*reset*/) {
    return {};
  }
};

}  // namespace gpumem

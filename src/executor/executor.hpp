#pragma once

// The seam between the engine and whatever runs launches: a GPU, the tracer, or a test's script.

#include <functional>
#include <optional>
#include <span>
#include <string>

#include "experiment/device.hpp"
#include "executor/memory.hpp"
#include "experiment/experiment.hpp"
#include "results/traffic.hpp"

namespace gpumem {

// The blocks that a trace ran in place of a whole grid, and what they did to each buffer.
struct Sample {
  struct Written {
    std::vector<Region> final_parts;  // offsets, in order, of the bytes that no other block may change
    std::vector<Region>
        of_end_blocks;           // those that the first and the last block wrote: all samples have them
    double estimated_bytes = 0;  // that the whole grid would write
    bool is_even = true;  // all blocks but the last wrote as much, so that the estimate is likely exact
  };
  Dim3 grid;
  std::vector<uint64_t> blocks;
  std::vector<Written> buffers;
};

// What an executor noticed while it ran one launch. A GPU notices only whether variables changed.
struct Execution {
  Traffic traffic;                 // empty unless the launch ran to its end
  std::string defect;              // makes the row wrong: a race, an access out of bounds
  std::string failure;             // makes the row failed: it never ends
  std::string allowed_race;        // see Needs::allows_races
  std::optional<Sample> sample;    // with one, traffic is an estimate and the outputs are incomplete
  bool changed_variables = false;  // of its module, which have been restored since
};

// What the caller wants of one execution. A GPU runs every block and counts nothing, whatever is asked.
struct Needs {
  // How much of the grid to run. A user's limit on the blocks comes before the first three.
  enum class Extent {
    usual,     // a sample if the grid is big
    generous,  // a sample only if it is ten times that
    whole,
    spot_check,  // what a moment allows; nothing but a defect is reported
  };
  Extent extent = Extent::usual;
  const Sample* like = nullptr;  // in place of an extent: the blocks that lie where these lie in their grid

  bool counts = true;  // without them, Execution::traffic stays empty and a trace is faster
  bool allows_races = false;
  std::span<const Buffer> buffers;  // their names for messages, and their roles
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
  // The module's variables are restored after each of those, and after the last.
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

  // Loads what `work` needs, and gives its resources. This and execute() throw Unsupported for work that cannot run here.
  virtual Figures load(const Work& work) = 0;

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

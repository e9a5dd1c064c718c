#pragma once

// The seam between the engine and whatever runs launches: a GPU, the tracer, or a test's script.

#include <functional>
#include <optional>
#include <span>
#include <string>

#include "executor/memory.hpp"
#include "experiment/device.hpp"
#include "experiment/experiment.hpp"
#include "results/traffic.hpp"

namespace gpumem {

// The blocks that a trace ran in place of whole grids, and what they did to each buffer.
struct Sample {
  struct Blocks {
    Dim3 grid;
    std::vector<uint64_t> indices;
    bool is_whole = false;
  };
  struct Written {
    std::vector<Region> final_parts;    // offsets, in order, of the bytes that no other block may change
    std::vector<Region> of_end_blocks;  // those of the first and the last block, which all samples have
    double estimated_bytes = 0;         // that the whole grid would write
    bool is_even = true;  // all blocks but the last wrote as much, so that the estimate is likely exact
  };
  std::vector<Blocks> launches;
  std::vector<Written> buffers;
  bool follows_missing_data =
      false;  // some addresses or branches depended on what skipped blocks would write
};

// What an executor noticed while it ran some work. A GPU notices only whether variables changed.
struct Execution {
  Traffic traffic;                 // of the timed steps; empty unless all steps ran to their end
  std::string defect;              // makes the row wrong: a race, an access out of bounds
  std::string failure;             // makes the row failed: it never ends
  std::string allowed_race;        // see Needs::allows_races
  std::optional<Sample> sample;    // with one, traffic is an estimate and the outputs are incomplete
  bool changed_variables = false;  // of its modules, which have been restored since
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

  // Makes the buffers what they were before the execution. With it, a trace may try all cores and start
  // again.
  std::function<void()> reset;
};

struct Clocks {
  std::optional<int> sm_mhz;
  bool throttled = false;
};

class Stopwatch {
 public:
  // Runs the batch once, and gives the microseconds that its timed turns took together.
  using Batch = std::function<double()>;

  // Turns of some work, back to back. Turn i uses copy i % copies.size() of the buffers.
  struct Rotation {
    std::vector<Bindings> copies;
    size_t untimed = 0;  // these lead into the rest
    size_t timed = 1;
  };

  virtual ~Stopwatch() = default;

  // A batch runs the work's `before` steps on every copy, `flush`, the turns of its timed steps, and its
  // `after` steps on every copy. Module variables are restored at its end and, where the work has no untimed
  // part to set them, after each untimed turn.
  virtual Batch prepare(const Work& work, const Rotation& rotation, std::function<void()> flush) = 0;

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

  // Loads what a step needs, and gives its resources. This and execute() throw Unsupported for what cannot
  // run here.
  virtual Figures load(const Step& step) = 0;

  // Runs every step of `work`, timed or not.
  virtual Execution execute(const Work& work, const Bindings& bindings, Needs needs = {}) = 0;

  // Names the launches that follow, for a profiler's timeline.
  virtual void label(const std::string& /*name*/) {}

  // Null where time means nothing.
  virtual Stopwatch* stopwatch() { return nullptr; }

  // Runs the timed steps under hardware counters, as often as they need. Each time it first calls `reset`,
  // runs the `before` steps and calls `flush`. Throws Unsupported, saying why and how to allow counters.
  virtual Figures count(const Work& /*work*/, const Bindings& /*bindings*/,
                        const std::function<void()>& /*reset*/, const std::function<void()>& /*flush*/) {
    return {};
  }
};

}  // namespace gpumem

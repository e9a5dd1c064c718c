#pragma once

#include <optional>
#include <string>
#include <vector>

#include "experiment/buffer.hpp"
#include "experiment/params.hpp"
#include "experiment/work.hpp"

namespace gpumem {

// A launch that times itself: each block leaves in `readings` (u64) the SM cycles that its requests took.
struct CycleCount {
  BufferId readings;
  uint64_t requests = 0;  // of one block
  uint64_t bytes_per_request = 0;
  std::optional<BufferId>
      nanoseconds;  // like `readings`, from %globaltimer, where requests wait for each other
};

struct Variant {
  std::string name;
  Work work;

  // Makes the outputs that `work` must match. Without one, the experiment's first variant does.
  std::optional<Work> reference;

  uint64_t bytes = 0;          // useful ones, read plus written; zero where bandwidth is not the question
  uint64_t touched_bytes = 0;  // in whole sectors, where that is less than the buffers it uses
  uint64_t flops = 0;          // zero where arithmetic is not the question
  bool probe = false;          // does other work: no speedup, and compared only with a reference of its own
  bool stays_cached = false;   // the caches are the question, so even cold launches reuse one set of buffers
  bool selected = true;
  std::string unavailable;  // why it cannot run at this point or on this card
  std::string compile_error;
  std::string launch_error;  // no card takes such a grid or block
  std::string note;
  bool spills = false;        // ptxas reported register spills
  bool allows_races = false;  // a race that a trace finds becomes a note

  // For a user's kernels: whether they read module variables, and which of those nothing sets.
  bool reads_variables = false;
  std::vector<std::string> unset_variables;

  std::optional<double> tolerance;  // bit for bit without one
  double absolute_tolerance = 0;
  std::optional<CycleCount> cycle_count;
  std::optional<double> predicted_cycles;   // per request
  std::optional<double> predicted_sectors;  // per request
  std::optional<uint64_t> max_excess;       // the gate of a trace
};

// Variants that answer one question at one point. The first is the baseline.
struct Experiment {
  std::string suite;
  Params params;
  std::vector<Buffer> buffers;
  std::vector<Variant> variants;

  // A user's kernels get the checks that the tests give the catalog's: of their reference, of the outputs
  // that timing leaves, and by a trace.
  bool is_own = false;

  // Whether work may depend on what a writable buffer held. The catalog's says so by the role inout.
  bool may_read(const auto& work, size_t buffer) const {
    return is_own && use_of(work, {buffer}).value_or(Use{}).reads;
  }

  BufferId add(Buffer buffer) {
    buffers.push_back(std::move(buffer));
    return {buffers.size() - 1};
  }
};

}  // namespace gpumem

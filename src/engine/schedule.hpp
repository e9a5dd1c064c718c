#pragma once

// The arithmetic of the timing method: how a sample is made up, and when there are enough of them.

#include <cstdint>
#include <span>
#include <vector>

#include "config/config.hpp"

namespace gpumem {

// Named in results, so that times taken in different ways are never compared.
constexpr const char* kTimingMethod = "graph-events-1";
constexpr const char* kTraceMethod = "ptx-trace-1";

struct Workload {
  double launch_us = 0;  // a first estimate

  // A launch touches at most its buffers, and at least those that it writes whole. Both are zero where the
  // cache does not matter.
  uint64_t most_touched_bytes = 0;
  uint64_t least_touched_bytes = 0;

  uint64_t spent_bytes = 0;       // of the buffers that a launch may leave unfit for the next
  bool spends_variables = false;  // of its module, of which there is one copy only

  // No launch can lead into another, as untimed steps would have to set up the module's variables between
  // them.
  bool runs_alone = false;
};

// Launch i of a sample uses copy i % copies of the buffers.
struct Schedule {
  uint64_t copies = 1;
  uint64_t untimed = 0;
  uint64_t timed = 1;
  bool rotates_only_spent = false;  // the other buffers stay warm in their first copy
  bool flushes = false;             // L2, before each sample
};

Schedule schedule_for(const Workload& workload, Cache cache, uint64_t l2_bytes, uint64_t most_copies);

// Of launches that are not made cold by a flush.
bool is_cache_resident(const Workload& workload, const Schedule& schedule, uint64_t l2_bytes);

// `samples` holds each variant's times; `spent_us` is what taking them has cost the card.
bool has_enough_samples(std::span<const std::vector<double>> samples, double spent_us);

}  // namespace gpumem

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "results/metrics.hpp"

namespace gpumem {

// What the requests of one kind from one source line cost, in sectors or (shared memory) wavefronts.
struct LineTraffic {
  std::string file;
  int line = 0;
  std::string text;
  std::string space;  // "global", "local", "shared"
  std::string op;     // "load", "store", and in shared memory "atomic" and "cp.async"
  uint64_t requests = 0;
  uint64_t actual = 0;
  uint64_t ideal = 0;
  uint64_t worst_excess = 0;  // of any one request
  std::optional<size_t> step;  // an index into the steps of a row that has several
};

// The memory traffic of one execution, from hardware counters or from a trace. Each fills what it can know.
struct Traffic {
  Figures counts;
  std::vector<LineTraffic> lines;  // the worst first
  std::vector<Figures> of_steps;   // from a trace: one for each step, in the order in which they ran
};

}  // namespace gpumem

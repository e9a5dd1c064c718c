#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "results/metrics.hpp"

namespace gpumem {

struct SourcePlace {
  std::string file;
  int line = 0;
  std::string text;  // of the whole statement

  std::string name() const { return file.substr(file.rfind('/') + 1) + ":" + std::to_string(line); }
};

// What the requests of one kind from one line of a kernel cost: wavefronts in shared memory, reads in
// constant memory, and otherwise sectors.
struct LineTraffic : SourcePlace {
  std::string space;  // "global", "local", "shared", "cluster", "constant", "texture"
  std::string op;     // "load", "store", "atomic", "cp.async", "wgmma", "bulk load", "bulk store"
  uint64_t requests = 0;
  uint64_t actual = 0;
  uint64_t ideal = 0;
  uint64_t worst_excess = 0;       // of any one request
  std::optional<size_t> step;      // an index into the steps of a row that has several
  std::vector<SourcePlace> chain;  // for a request inside a helper: the calls from this line down to it
};

// The memory traffic of one execution, from hardware counters or from a trace. Each fills what it can know.
struct Traffic {
  Figures counts;
  std::vector<LineTraffic> lines;  // the worst first
  std::vector<Figures> of_steps;   // from a trace: one for each step, in the order in which they ran
};

}  // namespace gpumem

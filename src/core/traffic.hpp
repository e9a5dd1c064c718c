#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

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
};

// One launch's memory traffic, from hardware counters or from a trace. Each fills what it can know.
struct Traffic {
  std::optional<uint64_t> global_load_sectors;
  std::optional<uint64_t> global_store_sectors;
  std::optional<uint64_t> local_sectors;
  std::optional<uint64_t> shared_load_wavefronts;
  std::optional<uint64_t> shared_store_wavefronts;
  std::optional<double> l1_hit_percent;
  std::optional<uint64_t> l2_read_sectors;
  std::optional<uint64_t> dram_read_bytes;
  std::optional<uint64_t> dram_write_bytes;
  std::vector<LineTraffic> lines;
};

}  // namespace gpumem

#pragma once

// The columns that rows can be judged by.

#include <array>
#include <string_view>
#include <vector>

namespace gpumem::compare {

struct Metric {
  enum class Kind {
    cost,     // less is better
    rate,     // more is better, and it is as uncertain as the row's time
    speedup,  // more is better, and it means the same on every card
    count,    // less is better, and there is no noise to allow for
  };

  std::string_view column;
  Kind kind;
  int rank;  // unless one is named, rows are judged by the metrics of the lowest rank that they share

  bool more_is_better() const { return kind == Kind::rate || kind == Kind::speedup; }
};

inline constexpr std::array kMetrics{
    Metric{"time_us", Metric::Kind::cost, 0},
    Metric{"cycles", Metric::Kind::cost, 0},
    Metric{"gb_per_s", Metric::Kind::rate, 1},
    Metric{"tflop_per_s", Metric::Kind::rate, 1},
    Metric{"latency_ns", Metric::Kind::cost, 1},
    Metric{"speedup", Metric::Kind::speedup, 2},
    Metric{"global_load_sectors", Metric::Kind::count, 3},
    Metric{"global_store_sectors", Metric::Kind::count, 3},
    Metric{"local_sectors", Metric::Kind::count, 3},
    Metric{"shared_load_wavefronts", Metric::Kind::count, 3},
    Metric{"shared_store_wavefronts", Metric::Kind::count, 3},
    Metric{"predicted_cycles", Metric::Kind::cost, 4},
    Metric{"l2_read_sectors", Metric::Kind::cost, 4},
    Metric{"dram_read_bytes", Metric::Kind::cost, 4},
    Metric{"dram_write_bytes", Metric::Kind::cost, 4},
    Metric{"registers", Metric::Kind::count, 5},
};
inline constexpr const Metric* kTime = kMetrics.data();

using Metrics = std::vector<const Metric*>;

}  // namespace gpumem::compare

#pragma once

// Every figure that a row can have. Files, tables, plots and gates all walk this one table, so a new metric
// is a line here and the code that measures it.

#include <algorithm>
#include <array>
#include <cstddef>
#include <initializer_list>
#include <optional>
#include <ranges>
#include <string_view>

namespace gpumem {

struct Unit {
  std::string_view symbol;
  std::string_view format;  // in tables; without one, four significant digits
  bool is_whole = false;    // files then keep every digit
  double scale = 1;         // from files to tables
};

struct Metric {
  enum class Group {
    timing,
    resources,  // of a launch
    traffic,    // from a trace or from counters; a row's is the sum of its steps'
    context,    // in files only
  };
  enum class Kind {
    cost,     // less is better
    count,    // less is better, and there is no noise to allow for
    rate,     // more is better, and it is as uncertain as the row's time
    speedup,  // more is better, and it means the same on every card
    detail,   // neither way is better
  };
  static constexpr int kNever = 99;

  std::string_view column;  // in files
  std::string_view title;   // in tables
  Unit unit;
  Group group;
  Kind kind;

  // Unless a metric is named, a gate judges by those of the lowest rank that both files have.
  int gate_rank = kNever;

  // A timed row is plotted by its metric of the lowest rank.
  int plot_rank = kNever;
  std::string_view plot_title;

  // The columns of its 95% interval, if it has one of its own. Row::estimate() gives such a figure.
  std::string_view low_column, high_column;

  constexpr bool has_interval() const { return !low_column.empty(); }
  constexpr bool has_column(std::string_view name) const {
    return name == column || name == low_column || name == high_column;
  }
  constexpr bool more_is_better() const { return kind == Kind::rate || kind == Kind::speedup; }
};

// In the order of a table's columns.
inline constexpr auto kMetrics = [] {
  using enum Metric::Group;
  using enum Metric::Kind;
  constexpr int never = Metric::kNever;
  constexpr Unit cycles{"cycles", "{:.2f}"}, percent{"%", "{:.0f}%"}, share{"%", "{:.0f}%", false, 100};
  constexpr Unit sectors{"sectors", "{:.0f}", true}, wavefronts{"wavefronts", "{:.0f}", true};
  constexpr Unit number{"", "{:.0f}", true}, bytes{"bytes", "{:.0f}", true}, megabytes{"MB", "", true, 1e-6};
  return std::to_array<Metric>({
      {"cycles", "cycles", cycles, timing, cost, 0, 1, "Cost of a request"},
      {"latency_ns", "ns", {"ns", "{:.1f}"}, timing, cost, 1, 0, "Latency"},
      {"predicted_cycles", "predicted", cycles, timing, cost, 4},
      {"bytes_per_cycle", "B/cycle", {"B/cycle", "{:.1f}"}, timing, rate},
      {"predicted_sectors", "model sectors", {"sectors", "{:.3g}"}, timing, cost},
      {"time_us", "µs", {"µs"}, timing, cost, 0, 5, "Time", "time_low_us", "time_high_us"},
      {"gb_per_s", "GB/s", {"GB/s"}, timing, rate, 1, 4, "Bandwidth"},
      {"percent_of_pin", "of pins", percent, timing, rate},
      {"tflop_per_s", "TFLOP/s", {"TFLOP/s"}, timing, rate, 1, 3, "Throughput"},
      {"overlap_percent", "overlap", percent, timing, detail, never, 2, "Overlap"},
      {"speedup", "speedup", {"x"}, timing, speedup, 2, never, "", "speedup_low", "speedup_high"},
      {"registers", "regs", number, resources, count, 5},
      {"shared_bytes", "shared", bytes, resources, count},
      {"local_bytes", "local", bytes, resources, count},
      {"occupancy", "occ", share, resources, detail},
      {"global_load_sectors", "global ld", sectors, traffic, count, 3},
      {"global_store_sectors", "global st", sectors, traffic, count, 3},
      {"local_sectors", "local", sectors, traffic, count, 3},
      {"shared_load_wavefronts", "shared ld", wavefronts, traffic, count, 3},
      {"shared_store_wavefronts", "shared st", wavefronts, traffic, count, 3},
      {"global_atomic_sectors", "global atom", sectors, traffic, count, 3},
      {"atomic_contention", "on one line", sectors, traffic, count, 3},
      {"shared_atomic_wavefronts", "shared atom", wavefronts, traffic, count, 3},
      {"async_copy_wavefronts", "cp.async", wavefronts, traffic, count, 3},
      {"constant_replays", "const replays", number, traffic, count, 3},
      {"texture_sectors", "texture", sectors, traffic, count, 3},
      {"bulk_load_sectors", "bulk ld", sectors, traffic, count, 3},
      {"bulk_store_sectors", "bulk st", sectors, traffic, count, 3},
      {"wgmma_wavefronts", "wgmma", wavefronts, traffic, count, 3},
      {"cluster_sectors", "cluster", sectors, traffic, count, 3},
      {"l1_hit_percent", "L1 hit", percent, traffic, detail},
      {"l2_read_sectors", "from L2", sectors, traffic, cost, 4},
      {"dram_read_bytes", "DRAM rd", megabytes, traffic, cost, 4},
      {"dram_write_bytes", "DRAM wr", megabytes, traffic, cost, 4},
      {"bytes", "", bytes, context, detail},
      {"sm_clock_mhz", "", {"MHz", "", true}, context, detail},
      {"copies", "", number, context, detail},
      {"launches", "", number, context, detail},
      {"empty_launch_us", "", {"µs"}, context, cost},
  });
}();

// An entry of kMetrics. A name is looked up while compiling, so a misspelt one does not compile.
class MetricId {
 public:
  constexpr MetricId(const Metric& metric) : index_(&metric - kMetrics.data()) {}
  consteval MetricId(const char* column) : MetricId(kMetrics.at(index_of(column))) {}

  constexpr size_t index() const { return index_; }
  constexpr const Metric* operator->() const { return &kMetrics[index_]; }
  constexpr const Metric& operator*() const { return kMetrics[index_]; }
  bool operator==(const MetricId&) const = default;

 private:
  static consteval size_t index_of(std::string_view column) {
    return std::ranges::find(kMetrics, column, &Metric::column) - kMetrics.begin();
  }

  size_t index_;
};

inline auto metrics_in(Metric::Group group) {
  return kMetrics | std::views::filter([group](const Metric& metric) { return metric.group == group; });
}

// A value for each metric that applies, but for the two that have intervals.
class Figures {
 public:
  struct Entry {
    MetricId metric;
    std::optional<double> value;
  };

  Figures() = default;
  Figures(std::initializer_list<Entry> values) {
    for (const auto& [metric, value] : values) (*this)[metric] = value;
  }

  std::optional<double>& operator[](MetricId metric) { return values_[metric.index()]; }
  const std::optional<double>& operator[](MetricId metric) const { return values_[metric.index()]; }

  void add(MetricId metric, double amount) { (*this)[metric] = (*this)[metric].value_or(0) + amount; }
  void add(const Figures& more) {
    for (const Metric& metric : kMetrics) {
      if (more[metric]) add(metric, *more[metric]);
    }
  }

 private:
  std::array<std::optional<double>, kMetrics.size()> values_;
};

}  // namespace gpumem

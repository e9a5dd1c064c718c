#pragma once

// What a gate keeps of result files.

#include <algorithm>
#include <bitset>
#include <string>
#include <vector>

#include "compare/metric.hpp"
#include "results/result.hpp"

namespace gpumem::compare {

struct Figure {
  const Metric* metric;
  Estimate estimate;  // without an interval, its ends are the value
};

// A row's suite, variant and parameters in one letter case. The hash comes first, so that sorting seldom has
// to fetch the text.
struct Key {
  size_t hash = 0;
  std::string text;

  auto operator<=>(const Key&) const = default;
};

struct Record {
  std::string suite, variant, params;
  Key key;
  Status status = Status::ok;
  std::string note;
  bool estimated = false;
  bool sampled = false;  // unchecked because a trace ran a sample of its blocks, or of its reference's
  bool disturbed = false;
  bool throttled = false;
  std::optional<double> sm_clock_mhz;
  OutputSummaries outputs;
  bool failed_gate = false;
  bool required = true;  // of a card that is judged against this one
  std::vector<Figure> figures;
  size_t line = 0;

  const Estimate* find(const Metric* metric) const {
    const auto found = std::ranges::find(figures, metric, &Figure::metric);
    return found == figures.end() ? nullptr : &found->estimate;
  }
  bool is_failure() const { return status == Status::wrong || status == Status::failed || failed_gate; }
  int severity() const {
    return is_failure() ? 3 : status == Status::skipped ? 2 : status == Status::unchecked && !sampled ? 1 : 0;
  }
  std::string name() const { return suite + " " + variant + (params.empty() ? "" : " ") + params; }
};

// Which of kMetrics some row has a figure for.
using MetricSet = std::bitset<kMetrics.size()>;

// One card's rows. What a file does not say is empty.
struct Card {
  std::string file;
  std::string host, gpu;
  std::string device, cache, method, seed;
  bool complete = true;
  MetricSet metrics;
  std::vector<Record> rows;  // sorted by key, and no key twice

  std::string name() const { return host + (host.empty() || gpu.empty() ? "" : " ") + gpu; }
  bool shares_a_key_with(const Card& other) const {
    return std::ranges::any_of(rows, [&](const Record& row) {
      return std::ranges::binary_search(other.rows, row.key, {}, &Record::key);
    });
  }
};

}  // namespace gpumem::compare

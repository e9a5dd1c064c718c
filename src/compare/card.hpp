#pragma once

// The rows of result files, grouped by card and sorted for matching.

#include <algorithm>
#include <bitset>
#include <string>
#include <vector>

#include "results/result.hpp"

namespace gpumem::compare {

inline constexpr const Metric* kTime = &*MetricId("time_us");

using Metrics = std::vector<const Metric*>;

// Which of kMetrics some row has a figure for.
using MetricSet = std::bitset<kMetrics.size()>;

// A row, with what matching it with another takes.
struct Record : Row {
  std::string point;     // its parameters, in an order that ignores letter case
  std::string key;       // its suite, variant and point in lower case
  size_t position = 0;   // in its file
  bool required = true;  // of a card that is judged against this one

  // None in a row that is wrong, failed or skipped. A rate is as uncertain as the row's time.
  std::optional<Estimate> find(const Metric* metric) const {
    const std::optional<Estimate> figure = has_figures() ? estimate(*metric) : std::nullopt;
    if (!figure || metric->kind != Metric::Kind::rate || !time_us) return figure;
    const double work = figure->value * time_us->value;
    return Estimate{figure->value, work / time_us->high, work / time_us->low};
  }

  // A trace ran a sample of its blocks, or of its reference's.
  bool is_sampled() const { return estimated || has(Flag::sampled); }

  int severity() const {
    return is_failure()                                   ? 3
           : status == Status::skipped                    ? 2
           : status == Status::unchecked && !is_sampled() ? 1
                                                          : 0;
  }
  std::string name() const { return suite + " " + variant + (point.empty() ? "" : " ") + point; }
};

// One card's rows. What a file does not say is empty.
struct Card {
  std::string file;
  std::string host, gpu, pci_address;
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

// The cards of a result file: at least one, each with at least one row. With a `metric`, columns that it does
// not need are not looked at. Throws InputError with the file and the place in it.
std::vector<Card> read_cards(const std::string& path, const Metric* metric);

}  // namespace gpumem::compare

#pragma once

// What the user lets pass, and what may be compared at all.

#include <map>
#include <span>
#include <string>

#include "compare/card.hpp"

namespace gpumem::compare {

// Its functions throw InputError.
struct Rules {
  const Metric* metric = nullptr;  // null: the best that the files have
  double threshold_percent = 5;
  std::map<std::string, double> suite_thresholds;  // by "suite" or "suite/variant", in lower case
  bool allow_missing = false;
  bool allow_inconclusive = false;
  bool allow_changed = false;

  void set_metric(const std::string& column);
  void set_threshold(const std::string& text);  // "5", "banks=2", "copy/memcpy=10"
  double threshold_for(const Row& row) const;

  // A misspelt name would otherwise keep the threshold that it was meant to change.
  void check_suites(std::initializer_list<std::span<const Card>> files) const;

  // What cards with these figures are compared by; empty if they share none.
  Metrics metrics_among(MetricSet shared) const;

  // For messages: "a figure for speedup".
  std::string wanted_figure() const;

  // Refuses cards whose figures do not mean the same.
  void check_alike(const Card& a, const Card& b, const Metrics& metrics) const;
};

// Either letter case is the same, and so is what a file does not say.
bool may_be_same(const std::string& a, const std::string& b);

}  // namespace gpumem::compare

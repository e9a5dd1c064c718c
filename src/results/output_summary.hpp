#pragma once

// What a row keeps of its outputs, so that a later run can tell whether they have changed.

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "experiment/element_values.hpp"

namespace gpumem {

struct OutputSummary {
  // For floats. Its sums are on the scales 2^exponent and twice that, so that two runs whose scales are
  // rounded differently still have one in common.
  struct Sketch {
    int exponent = 0;
    std::array<double, 2 * size_t{Digest::kSums}> sums{};
  };

  std::string buffer;
  std::string dtype;
  uint64_t count = 0;
  double tolerance = 0;  // relative; an absolute one is added as a share of `scale`
  double scale = 0;      // of its smallest elements

  // By index: the first and last few, and for a sampled trace a few more that its first and last blocks
  // wrote. Only those that are final and finite.
  std::map<uint64_t, double> elements;

  // Of the whole array: a sampled trace has neither.
  std::string hash;
  std::optional<Sketch> sketch;

  std::optional<double> written_share;  // as a sampled trace estimates it
};

using OutputSummaries = std::vector<OutputSummary>;

// How the outputs differ by more than their tolerance; empty if they do not, as far as the summaries show.
std::string change_between(const OutputSummaries& before, const OutputSummaries& after);

// Whether sampling may hide that work was dropped: the summaries have nothing in common that a change would
// show in, or the later sample writes less.
bool may_hide_dropped_work(const OutputSummaries& before, const OutputSummaries& after);

}  // namespace gpumem

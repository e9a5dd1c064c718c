#pragma once

// What a row keeps of its outputs, so that a later run can tell whether they have changed.

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "core/element_values.hpp"

namespace gpumem {

struct OutputSummary {
  static constexpr uint64_t kEnds = 4;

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

  // The first kEnds elements and then the last, where a sampled trace wrote them and they are finite.
  std::vector<std::optional<double>> ends;

  // Of the whole array: a sampled trace has neither.
  std::string hash;
  std::optional<Sketch> sketch;

  uint64_t index_of_end(size_t end) const { return end < kEnds ? end : count + end - ends.size(); }
};

using OutputSummaries = std::vector<OutputSummary>;

// How the outputs differ by more than their tolerance; empty if they do not, as far as the summaries show.
std::string change_between(const OutputSummaries& before, const OutputSummaries& after);

// Whether the summaries have anything in common that a change would show in.
bool can_show_change(const OutputSummaries& before, const OutputSummaries& after);

}  // namespace gpumem

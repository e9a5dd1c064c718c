#include "engine/summaries.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/dtype.hpp"

namespace gpumem {
namespace {

void read_ends(OutputSummary& summary, DType type, Memory& memory, Region array,
               const Sample::Written* written) {
  summary.ends.resize(std::min(summary.count, 2 * OutputSummary::kEnds));
  for (size_t end = 0; end < summary.ends.size(); ++end) {
    const Region element{summary.index_of_end(end) * size_of(type), size_of(type)};
    const auto holds_it = [&](Region part) {
      return part.address <= element.address && element.end() <= part.end();
    };
    if (written != nullptr && std::ranges::none_of(written->final_parts, holds_it)) continue;
    const double value =
        element_value(type, memory.read_bits({array.address + element.address, element.bytes}));
    if (std::isfinite(value)) summary.ends[end] = value;
  }
}

Histogram magnitudes_of_ends(const OutputSummary& summary) {
  Histogram bins(kBins);
  for (const std::optional<double>& value : summary.ends) bins[bin_of(value.value_or(0))] += value ? 1 : 0;
  return bins;
}

OutputSummary summarise(const Buffer& buffer, const Variant& variant, Memory& memory, Region array,
                        const Sample::Written* written) {
  OutputSummary summary{buffer.name, name_of(buffer.type), buffer.count};
  read_ends(summary, buffer.type, memory, array, written);
  int exponent = 0;
  if (is_float(buffer.type)) {
    const Histogram bins =
        written != nullptr ? magnitudes_of_ends(summary) : memory.magnitudes(array, buffer.type);
    summary.scale =
        std::max({tolerance_for(buffer.type, bins).tiers[0].scale, variant.absolute_tolerance, 1e-300});
    summary.tolerance = variant.tolerance.value_or(0) + variant.absolute_tolerance / summary.scale;
    exponent = static_cast<int>(std::lround(std::log2(std::min(summary.scale, 1e300))));
  }
  if (written != nullptr) return summary;

  const Digest digest = memory.digest(array, buffer.type, std::ldexp(1.0, exponent));
  summary.hash = fmt::format("{:016x}", digest.hash);
  if (is_float(buffer.type)) std::ranges::copy(digest.sums, summary.sketch.emplace(exponent).sums.begin());
  return summary;
}

}  // namespace

OutputSummaries summarise_outputs(const Experiment& experiment, const Variant& variant, Memory& memory,
                                  const Bindings& bindings, const std::optional<Sample>& sample) {
  OutputSummaries summaries;
  for (size_t i = 0; i < experiment.buffers.size(); ++i) {
    if (experiment.buffers[i].is_output())
      summaries.push_back(summarise(experiment.buffers[i], variant, memory, bindings[i],
                                    sample ? &sample->buffers[i] : nullptr));
  }
  return summaries;
}

}  // namespace gpumem

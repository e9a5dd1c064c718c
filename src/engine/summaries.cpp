#include "engine/summaries.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "experiment/dtype.hpp"
#include "util/units.hpp"

namespace gpumem {
namespace {

constexpr uint64_t kEnds = 4;
constexpr size_t kPicks = 8;

// The ends of an array are often a boundary that no change would touch. Those with the lowest hashes lie
// anywhere, and two samples that wrote much the same pick much the same.
std::vector<uint64_t> indices_picked_from(const std::vector<Region>& parts, uint64_t size) {
  std::map<uint64_t, uint64_t> by_hash;
  for (const Region part : parts) {
    for (uint64_t index = divide_up(part.address, size); index < part.end() / size; ++index) {
      by_hash[hash(0, index)] = index;
      if (by_hash.size() > kPicks) by_hash.erase(std::prev(by_hash.end()));
    }
  }
  return std::views::values(by_hash) | std::ranges::to<std::vector<uint64_t>>();
}

std::map<uint64_t, double> telling_elements(const Buffer& buffer, Memory& memory, Region array,
                                            const Sample::Written* written) {
  const uint64_t size = size_of(buffer.type);
  std::vector<uint64_t> indices;
  if (written != nullptr) indices = indices_picked_from(written->of_end_blocks, size);
  for (uint64_t i = 0; i < std::min(kEnds, buffer.count); ++i)
    indices.insert(indices.end(), {i, buffer.count - 1 - i});

  std::map<uint64_t, double> elements;
  for (const uint64_t index : indices) {
    const auto holds_it = [&](Region part) { return holds(part, index * size, size); };
    if (written != nullptr && std::ranges::none_of(written->final_parts, holds_it)) continue;
    const double value = element_value(buffer.type, memory.read_bits({array.address + index * size, size}));
    if (std::isfinite(value)) elements[index] = value;
  }
  return elements;
}

Histogram magnitudes_of(const std::map<uint64_t, double>& elements) {
  Histogram bins(kBins);
  for (const auto& [index, value] : elements) ++bins[bin_of(value)];
  return bins;
}

OutputSummary summarise(const Buffer& buffer, const Variant& variant, Memory& memory, Region array,
                        const Sample::Written* written) {
  OutputSummary summary{buffer.name, name_of(buffer.type), buffer.count};
  summary.elements = telling_elements(buffer, memory, array, written);
  int exponent = 0;
  if (is_float(buffer.type)) {
    const Histogram bins =
        written != nullptr ? magnitudes_of(summary.elements) : memory.magnitudes(array, buffer.type);
    summary.scale =
        std::max({tolerance_for(buffer.type, bins).tiers[0].scale, variant.absolute_tolerance, 1e-300});
    summary.tolerance = variant.tolerance.value_or(0) + variant.absolute_tolerance / summary.scale;
    exponent = static_cast<int>(std::lround(std::log2(std::min(summary.scale, 1e300))));
  }
  if (written != nullptr) {
    summary.written_share = written->estimated_bytes / static_cast<double>(array.bytes);
    return summary;
  }

  const Digest digest = memory.digest(array, buffer.type, std::ldexp(1.0, exponent));
  summary.hash = fmt::format("{:016x}", digest.hash);
  if (is_float(buffer.type))
    std::ranges::copy(digest.sums, summary.sketch.emplace(OutputSummary::Sketch{exponent}).sums.begin());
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

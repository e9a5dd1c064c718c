#include "engine/expectation.hpp"

#include <algorithm>

#include "util/units.hpp"

namespace gpumem {
namespace {

// The whole elements that lie in both lists of regions.
std::vector<Region> common_elements(const std::vector<Region>& a, const std::vector<Region>& b,
                                    uint64_t size) {
  std::vector<Region> common;
  for (auto i = a.begin(), j = b.begin(); i != a.end() && j != b.end(); i->end() < j->end() ? ++i : ++j) {
    const uint64_t start = round_up(std::max(i->address, j->address), size);
    const uint64_t end = std::min(i->end(), j->end()) / size * size;
    if (start < end) common.push_back({start, end - start});
  }
  return common;
}

}  // namespace

bool is_compared(const Experiment& experiment, const Variant& variant, size_t buffer) {
  if (!experiment.buffers[buffer].is_output()) return false;
  return variant.reference ? use_of(*variant.reference, {buffer}).has_value() : !variant.probe;
}

bool needs_reference(const Experiment& experiment, const Variant& variant) {
  for (size_t i = 0; i < experiment.buffers.size(); ++i) {
    if (is_compared(experiment, variant, i) && !experiment.buffers[i].expected) return true;
  }
  return false;
}

std::string Expectation::make(const Variant& variant, const Work& reference, Needs needs) {
  if (whole_from_ == reference) return "";
  whole_from_.reset();
  sample_.reset();
  if (needs_reference(experiment_, variant)) {
    const Bindings bindings = workspace_.reference_bindings();
    needs.reset = [&] { workspace_.reset_writable(bindings, 0); };
    needs.reset();
    if (!variant.reference && experiment_.variants.front().allows_races)
      needs.reset = nullptr;  // its blocks' order matters
    needs.counts = false;
    needs.allows_races = true;  // its own row answers for those
    needs.buffers = experiment_.buffers;
    Execution execution = watched(watch_, {Activity::Kind::launch, &variant},
                                  [&] { return executor_.execute(reference, bindings, needs); });
    if (std::string trouble = execution.failure + execution.defect; !trouble.empty()) return trouble;
    sample_ = std::move(execution.sample);
  }
  for (size_t i = 0; i < experiment_.buffers.size(); ++i) {
    if (const FileBytes& file = experiment_.buffers[i].expected)
      executor_.memory().load(workspace_.expected(i).address, file);
  }
  if (!sample_) whole_from_ = reference;
  return "";
}

Expectation::Outcome Expectation::compare(const Variant& variant, const Bindings& actual,
                                          const std::optional<Sample>& sample,
                                          Circumstances circumstances) const {
  Outcome outcome;
  for (size_t i = 0; i < experiment_.buffers.size() && outcome.mismatch.empty(); ++i) {
    if (!is_compared(experiment_, variant, i)) continue;
    const Buffer& buffer = experiment_.buffers[i];
    const Circumstances of_buffer{circumstances.round, circumstances.against_itself && !buffer.expected};
    const bool is_reference_whole = !sample_ || buffer.expected;
    if (!sample && is_reference_whole) {
      outcome.mismatch =
          mismatch(executor_.memory(), buffer, variant, actual[i], workspace_.expected(i), of_buffer);
      outcome.elements += buffer.count;
      continue;
    }
    const std::vector<Region> whole{{0, buffer.bytes()}};
    const std::vector<Region> parts =
        common_elements(sample ? sample->buffers[i].final_parts : whole,
                        is_reference_whole ? whole : sample_->buffers[i].final_parts, size_of(buffer.type));
    outcome.mismatch = mismatch_in_parts(executor_.memory(), buffer, variant, actual[i],
                                         workspace_.expected(i), of_buffer, parts);
    for (const Region part : parts) outcome.elements += part.bytes / size_of(buffer.type);
  }
  return outcome;
}

}  // namespace gpumem

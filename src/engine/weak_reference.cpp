#include "engine/weak_reference.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "engine/mismatch.hpp"
#include "experiment/dtype.hpp"
#include "util/text.hpp"

namespace gpumem {
namespace {

constexpr const char* kOtherInputs = R"(give its inputs an "init" that it can work on)";

enum class Content {
  mostly_nan,
  unchanged,  // an inout buffer, within its tolerance
  blank,      // nothing but zeros, infinities and NaNs
  flat,       // many elements, all of one magnitude
  telling,
};

Content content_of(const Experiment& experiment, size_t index, Memory& memory, const Workspace& workspace) {
  const Buffer& buffer = experiment.buffers[index];
  if (buffer.expected) return Content::telling;
  const Region values = workspace.expected(index);
  if (buffer.role.is_always_restored()) {
    workspace.initialise(index);
    if (matches(memory, buffer, experiment.variants.front(), workspace.region(index), values))
      return Content::unchanged;
  }
  const Histogram bins = memory.magnitudes(values, buffer.type);
  if (10 * bins[kNanBin] > 9 * buffer.count) return Content::mostly_nan;
  if (bins[0] + bins[kInfinityBin] + bins[kNanBin] == buffer.count) return Content::blank;
  return buffer.count > 1 && std::ranges::max(bins) == buffer.count ? Content::flat : Content::telling;
}

bool is_random(const Buffer& buffer) {
  const Pattern& pattern = buffer.pattern;
  return !buffer.contents &&
         (pattern.kind == Pattern::Kind::random || pattern.span > 1 || pattern.least < pattern.most);
}

bool holds_results(const Experiment& experiment, size_t buffer) {
  constexpr uint64_t kMostFlags = 32;
  return is_float(experiment.buffers[buffer].type) && experiment.buffers[buffer].count > kMostFlags &&
         use_of(experiment.variants.front().work, {buffer}).value_or(Use{}).computes;
}

// Runs the reference once more, on other random inputs.
bool follows_its_inputs(const Experiment& experiment, const std::vector<size_t>& outputs, Executor& executor,
                        const Workspace& workspace, const Watcher& watch) {
  const Variant& reference = experiment.variants.front();
  const auto initialise_inputs = [&](const Workspace& with_seed) {
    for (size_t i = 0; i < experiment.buffers.size(); ++i) {
      if (experiment.buffers[i].role.is_read_only()) with_seed.initialise(i);
    }
  };
  const Workspace other = workspace.with_another_seed();
  initialise_inputs(other);
  other.reset_writable(other.bindings(), 0);
  watched(watch, {Activity::Kind::launch, &reference}, [&] {
    return executor.execute(reference.work, other.bindings(),
                            {.extent = Needs::Extent::whole, .counts = false});
  });
  initialise_inputs(workspace);
  return std::ranges::any_of(outputs, [&](size_t i) {
    return executor.memory().first_difference(workspace.region(i), workspace.expected(i)).has_value();
  });
}

}  // namespace

std::string unset_variables_of(const Variant& variant) {
  const std::vector<std::string>& unset = variant.unset_variables;
  if (unset.empty()) return "";
  return fmt::format(
      R"(it reads {}, which nothing sets, so that is all zeros: name it as a buffer's "symbol", or give it an initialiser in the source)",
      join(unset, " and "));
}

std::string weakness_in_outputs(const Experiment& experiment, Executor& executor, const Workspace& workspace,
                                const Watcher& watch) {
  const Variant& reference = experiment.variants.front();
  std::map<Content, std::vector<size_t>> outputs;
  bool reads_anything = reference.reads_variables;
  bool reads_random_values = false;
  for (size_t i = 0; i < experiment.buffers.size(); ++i) {
    const Buffer& buffer = experiment.buffers[i];
    if (buffer.is_output()) outputs[content_of(experiment, i, executor.memory(), workspace)].push_back(i);
    if (buffer.role.starts_poisoned || !experiment.may_read(reference.work, i)) continue;
    reads_anything = true;
    reads_random_values |= is_random(buffer);
  }
  const auto name_of = [&](Content content) { return experiment.buffers[outputs.at(content).front()].name; };
  const auto first_value_of = [&](Content content) {
    const size_t i = outputs.at(content).front();
    const DType type = experiment.buffers[i].type;
    return format_element(type, executor.memory().read_bits({workspace.expected(i).address, size_of(type)}));
  };

  if (outputs.contains(Content::mostly_nan))
    return fmt::format(
        R"(all or nearly all of {} is NaN: {}, such as "1..9", as random floats lie between -1 and 1)",
        name_of(Content::mostly_nan), kOtherInputs);
  // Beside an output that tells, a flag or a buffer that is cleared may be dull. An array of results may not.
  if (outputs.contains(Content::telling)) {
    for (auto& [content, buffers] : outputs) {
      std::erase_if(buffers, [&](size_t i) {
        return content == Content::telling || content == Content::flat || !holds_results(experiment, i);
      });
    }
    std::erase_if(outputs, [](const auto& entry) { return entry.second.empty(); });
  }
  if (outputs.empty()) return "";
  if (outputs.size() == 1 && outputs.contains(Content::unchanged))
    return fmt::format("it leaves {} as it was: check its {}arguments and its grid, or {}",
                       name_of(Content::unchanged), reference.tolerance ? "tolerance, its " : "",
                       kOtherInputs);
  if (!reads_anything) return "";  // it only fills
  if (outputs.contains(Content::flat) &&
      (!reads_random_values ||
       follows_its_inputs(experiment, outputs.at(Content::flat), executor, workspace, watch)))
    return "";
  const Content worst = outputs.contains(Content::flat) ? Content::flat : Content::blank;
  return fmt::format(
      R"({} is all {}, as after an underflow, an overflow or a clamp: {}, or if that is right, name a file of it as "expected")",
      name_of(worst), first_value_of(worst), kOtherInputs);
}

}  // namespace gpumem

#include "engine/verifier.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "engine/summaries.hpp"
#include "engine/weak_reference.hpp"

namespace gpumem {
namespace {

using Extent = Needs::Extent;

Workspace::Shape guarded_shape(const Experiment& experiment) {
  return {std::vector<uint64_t>(experiment.buffers.size(), 1), Workspace::kGuardBytes, true};
}

// Two poisons show that every element was written. A kernel that may read an out buffer meets them all.
int rounds_for(const Experiment& experiment, const Variant& variant, bool is_sampled) {
  for (size_t i = 0; i < experiment.buffers.size(); ++i) {
    if (experiment.buffers[i].role.starts_poisoned && experiment.may_read(variant.work, i)) return kPoisons;
  }
  return is_sampled ? 1 : 2;
}

void conclude(Verdict& verdict, Status status, std::string note) {
  verdict.status = status;
  verdict.note = std::move(note);
  verdict.is_sampled = false;
}

}  // namespace

std::string reference_did_not_pass(const Experiment& experiment) {
  return fmt::format("its reference, {}, did not pass", experiment.variants.front().name);
}

uint64_t Verifier::bytes_needed(const Experiment& experiment) {
  return Workspace::bytes_needed(experiment, guarded_shape(experiment));
}

Verifier::Verifier(const Experiment& experiment, Executor& executor, uint64_t seed, const Watcher& watch)
    : experiment_(experiment),
      executor_(executor),
      watch_(watch),
      workspace_(experiment, guarded_shape(experiment), executor.memory(), seed),
      expectation_(experiment, executor, workspace_, watch),
      baseline_flaw_(reference_did_not_pass(experiment)) {
  reset_everything();
}

void Verifier::reset_everything() {
  for (size_t i = 0; i < experiment_.buffers.size(); ++i) {
    executor_.memory().fill(workspace_.guard_before(i), workspace_.noise(2 * i));
    executor_.memory().fill(workspace_.guard_after(i), workspace_.noise(2 * i + 1));
    if (experiment_.buffers[i].role.is_read_only()) workspace_.initialise(i);
  }
  expectation_.forget();
}

Verdict Verifier::check(const Variant& variant) {
  Verdict verdict = launch_first(variant);
  if (verdict.status == Status::ok) examine(variant, verdict);
  if (&variant == &experiment_.variants.front()) judge_baseline(verdict);
  // A variant that went wrong may have written anywhere.
  if (!has_figures(verdict.status)) reset_everything();
  return verdict;
}

Verdict Verifier::launch_first(const Variant& variant) {
  Verdict verdict = launch(variant, 0, {.extent = variant.max_excess ? Extent::whole : Extent::usual});
  // Only a whole launch can show that an element is never written.
  if (verdict.status == Status::ok && !seeming_gap(variant, verdict.execution.sample).empty())
    return launch(variant, 0, {.extent = Extent::generous});
  return verdict;
}

// An out buffer must be written whole, and an inout one about as much as the baseline writes it.
std::string Verifier::seeming_gap(const Variant& variant, const std::optional<Sample>& sample) const {
  for (size_t i = 0; i < experiment_.buffers.size() && experiment_.is_own && sample; ++i) {
    const Buffer& buffer = experiment_.buffers[i];
    Sample::Written due{.estimated_bytes =
                            buffer.role.starts_poisoned ? static_cast<double>(buffer.bytes()) : 0};
    if (buffer.role.is_always_restored() && baseline_sample_ &&
        !baseline_sample_->buffers[i].final_parts.empty())
      due = baseline_sample_->buffers[i];
    const Sample::Written& written = sample->buffers[i];
    const double percent = 100 - 100 * written.estimated_bytes / due.estimated_bytes;
    if (is_compared(experiment_, variant, i) &&
        written.estimated_bytes < (written.is_even && due.is_even ? 1 : 0.95) * due.estimated_bytes)
      return fmt::format("it seems to leave {:.{}g}% of {} unwritten, which --blocks all would settle",
                         percent, percent < 99 ? 2 : 3, buffer.name);
  }
  return "";
}

Verdict Verifier::launch(const Variant& variant, int round, Needs needs) {
  needs.reset = [&] { workspace_.reset_writable(workspace_.bindings(), round); };
  needs.reset();
  if (variant.allows_races) needs.reset = nullptr;  // its blocks' order matters
  needs.allows_races = variant.allows_races;
  needs.buffers = experiment_.buffers;
  const bool starts_library = round == 0 && std::ranges::any_of(variant.work.timed, [](const Step& step) {
                                return std::holds_alternative<LibraryCall>(step);
                              });
  const Execution execution =
      watched(watch_, {starts_library ? Activity::Kind::start : Activity::Kind::launch, &variant},
              [&] { return executor_.execute(variant.work, workspace_.bindings(), needs); });
  if (!execution.failure.empty()) return {Status::failed, execution.failure, execution};
  if (!execution.defect.empty()) return {Status::wrong, execution.defect, execution};
  if (const std::string why = damage(); !why.empty()) return {Status::wrong, why, execution};
  return {Status::ok, "", execution};
}

// The outputs of the variant's first launch are in place.
void Verifier::examine(const Variant& variant, Verdict& verdict) {
  const std::optional<Sample>& sample = verdict.execution.sample;
  if (experiment_.is_own && !variant.probe)
    verdict.outputs =
        summarise_outputs(experiment_, variant, executor_.memory(), workspace_.bindings(), sample);
  if (std::string why = lacking_reference(variant); !why.empty())
    return conclude(verdict, Status::unchecked, std::move(why));

  const Work& reference = variant.reference ? *variant.reference : experiment_.variants.front().work;
  const int rounds = rounds_for(experiment_, variant, sample.has_value());
  if (sample) return compare(variant, reference, {.like = &*sample}, rounds, verdict);
  if (variant.reference || !baseline_sample_)
    return compare(variant, reference, {.extent = Extent::whole}, rounds, verdict);

  // The reference is too big to run whole, but against itself the variant still shows what it leaves
  // unwritten.
  compare(variant, variant.work, {.extent = Extent::whole}, rounds, verdict);
  if (verdict.status == Status::ok) compare(variant, reference, {}, 1, verdict);
}

void Verifier::compare(const Variant& variant, const Work& reference, const Needs& of_reference, int rounds,
                       Verdict& verdict) {
  if (const std::string trouble = expectation_.make(variant, reference, of_reference); !trouble.empty())
    return conclude(verdict, Status::unchecked, "the reference failed: " + trouble);

  const std::optional<Sample>& sample = verdict.execution.sample;
  const bool against_itself = !variant.reference && reference == variant.work;
  Expectation::Outcome outcome;
  for (int round = 0; round < rounds; ++round) {
    if (round > 0) {
      const Verdict again = launch(
          variant, round, {.extent = Extent::whole, .like = sample ? &*sample : nullptr, .counts = false});
      if (again.status != Status::ok) return conclude(verdict, again.status, again.note);
    }
    outcome = expectation_.compare(variant, workspace_.bindings(), sample, {round, against_itself});
    if (outcome.mismatch.empty()) continue;
    verdict.differs_from_reference = round == 0 && !against_itself;
    const std::string cause = unset_variables_of(variant);
    return conclude(verdict, Status::wrong, outcome.mismatch + (cause.empty() ? "" : "; " + cause));
  }
  if (!sample && !expectation_.sample()) return;

  std::string note =
      sample ? "only a sample of the blocks ran" : "its reference ran only a sample of its blocks";
  if (!against_itself)
    note += outcome.elements > 0
                ? ", whose outputs match"
                : ", whose outputs are not final or not the reference's, so none was compared";
  if (const std::string gap = seeming_gap(variant, sample); !gap.empty()) note += ", but " + gap;
  if (sample && sample->follows_missing_data)
    note +=
        "; a step's accesses follow data that the skipped blocks would have written, so its counts may "
        "mislead";
  conclude(verdict, Status::unchecked, std::move(note));
  verdict.is_sampled = true;
}

void Verifier::judge_baseline(Verdict& verdict) {
  if (verdict.status != Status::ok && !verdict.is_sampled) return;
  baseline_sample_ = verdict.execution.sample;
  baseline_flaw_.clear();
  if (!experiment_.is_own || !needs_reference(experiment_, experiment_.variants.front())) return;

  std::string weakness = unset_variables_of(experiment_.variants.front());
  if (weakness.empty() && !verdict.is_sampled)
    weakness = weakness_in_outputs(experiment_, executor_, workspace_, watch_);
  if (weakness.empty()) return;
  baseline_flaw_ =
      fmt::format("the reference, {}, proves nothing: {}", experiment_.variants.front().name, weakness);
  conclude(verdict, Status::unchecked, baseline_flaw_);
}

std::string Verifier::lacking_reference(const Variant& variant) const {
  if (variant.reference) return "";
  if (variant.probe) return "a probe: its outputs are not compared";
  if (std::ranges::none_of(experiment_.buffers, &Buffer::is_output)) return "there is no output to compare";
  return &variant == &experiment_.variants.front() || !needs_reference(experiment_, variant) ? ""
                                                                                             : baseline_flaw_;
}

std::string Verifier::damage() const {
  Memory& memory = executor_.memory();
  for (size_t i = 0; i < experiment_.buffers.size(); ++i) {
    const Buffer& buffer = experiment_.buffers[i];
    const uint64_t size = size_of(buffer.type);
    if (const auto at = memory.first_difference(workspace_.guard_after(i), workspace_.noise(2 * i + 1))) {
      return fmt::format("wrote past the end of {0}, at {0}[{1}] of {2} elements", buffer.name,
                         buffer.count + *at / size, buffer.count);
    }
    if (const auto at = memory.first_difference(workspace_.guard_before(i), workspace_.noise(2 * i))) {
      return fmt::format("wrote before the start of {0}, at {0}[-{1}]", buffer.name,
                         Workspace::kGuardBytes / size - *at / size);
    }
    if (!buffer.role.is_read_only()) continue;
    if (const auto at = workspace_.first_change(i)) {
      return fmt::format("changed its input at {}[{}]", buffer.name, *at / size);
    }
  }
  return "";
}

}  // namespace gpumem

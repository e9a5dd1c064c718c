#pragma once

#include <string>

#include "engine/expectation.hpp"
#include "results/result.hpp"

namespace gpumem {

struct Verdict {
  Status status = Status::ok;
  std::string note;
  Execution execution;  // the variant's first
  OutputSummaries outputs;
  bool is_sampled = false;  // unchecked only because a trace ran a sample of its or its reference's blocks
  bool differs_from_reference = false;  // wrong, if the reference is right
};

// The note of a variant whose reference is the experiment's first, and is wrong or did not run.
std::string reference_did_not_pass(const Experiment& experiment);

// Checks an experiment's variants, whole: guard bands intact, inputs unchanged, and every element of every
// output written and equal to the reference's.
class Verifier {
 public:
  static uint64_t bytes_needed(const Experiment& experiment);

  // Throws Unsupported if the buffers do not fit.
  Verifier(const Experiment& experiment, Executor& executor, uint64_t seed, const Watcher& watch);

  // A variant without a reference is compared with the first, and so only after the first has passed.
  Verdict check(const Variant& variant);

 private:
  Verdict launch_first(const Variant& variant);
  Verdict launch(const Variant& variant, int round, Needs needs);
  void examine(const Variant& variant, Verdict& verdict);
  void compare(const Variant& variant, const Work& reference, const Needs& of_reference, int rounds,
               Verdict& verdict);
  void judge_baseline(Verdict& verdict);
  std::string seeming_gap(const Variant& variant, const std::optional<Sample>& sample) const;
  std::string damage() const;
  std::string lacking_reference(const Variant& variant) const;
  void reset_everything();

  const Experiment& experiment_;
  Executor& executor_;
  const Watcher& watch_;
  Workspace workspace_;
  Expectation expectation_;
  std::string baseline_flaw_;  // why the first variant is no reference
  std::optional<Sample> baseline_sample_;
};

}  // namespace gpumem

#pragma once

#include <optional>
#include <string>

#include "engine/activity.hpp"
#include "engine/mismatch.hpp"
#include "engine/workspace.hpp"
#include "executor/executor.hpp"

namespace gpumem {

// Whether a variant's values in that buffer must match a reference's or a file's.
bool is_compared(const Experiment& experiment, const Variant& variant, size_t buffer);

// Whether any of them must match a reference's.
bool needs_reference(const Experiment& experiment, const Variant& variant);

// What is expected of an experiment's outputs, kept in a workspace that has room for it.
class Expectation {
 public:
  Expectation(const Experiment& experiment, Executor& executor, const Workspace& workspace,
              const Watcher& watch)
      : experiment_(experiment), executor_(executor), workspace_(workspace), watch_(watch) {}

  // Makes what `variant` must match, from `reference` and from files. Gives what went wrong, if anything.
  std::string make(const Variant& variant, const Work& reference, Needs needs);
  void forget() { whole_from_.reset(); }

  // The reference's, if it ran only some of its blocks.
  const std::optional<Sample>& sample() const { return sample_; }

  struct Outcome {
    std::string mismatch;
    uint64_t elements = 0;  // that were compared
  };

  // Where the variant or the reference ran only a sample, this compares the elements that both have settled.
  Outcome compare(const Variant& variant, const Bindings& actual, const std::optional<Sample>& sample,
                  Circumstances circumstances) const;

 private:
  const Experiment& experiment_;
  Executor& executor_;
  const Workspace& workspace_;
  const Watcher& watch_;
  std::optional<Work> whole_from_;  // the reference whose whole outputs are in place
  std::optional<Sample> sample_;
};

}  // namespace gpumem

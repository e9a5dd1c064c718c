#pragma once

#include <optional>
#include <string>

#include "core/executor.hpp"
#include "core/experiment.hpp"
#include "core/result.hpp"
#include "engine/workspace.hpp"

namespace gpumem {

struct Verdict {
  Status status = Status::ok;
  std::string note;
  Execution execution;  // the variant's first
};

// Checks an experiment's variants, whole: guard bands intact, inputs unchanged, and every element of every
// output written and equal to the reference's.
class Verifier {
 public:
  static uint64_t bytes_needed(const Experiment& experiment);

  // Throws Unsupported if the buffers do not fit.
  Verifier(const Experiment& experiment, Executor& executor, uint64_t seed);

  // A variant without a reference is compared with the first, and so only after the first was found ok.
  Verdict check(const Variant& variant);

 private:
  Verdict examine(const Variant& variant);
  Verdict run(const Variant& variant, uint8_t poison, Needs needs);
  std::string make_expected(const Work& reference);
  std::string damage() const;
  std::string mismatch(const Variant& variant, size_t buffer, uint8_t poison) const;
  std::string first_mismatch(const Variant& variant, uint8_t poison) const;
  std::string lacking_reference(const Variant& variant) const;
  bool is_compared(const Variant& variant, size_t buffer) const;
  bool needs_reference(const Variant& variant) const;
  void reset_writable(uint64_t copy, uint8_t poison) const;
  void reset_everything();

  const Experiment& experiment_;
  Executor& executor_;
  Memory& memory_;
  Workspace workspace_;
  std::optional<Work> expected_from_;  // the reference whose outputs are in place
  bool baseline_ok_ = false;
};

}  // namespace gpumem

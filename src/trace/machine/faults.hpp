#pragma once

// What a trace finds. Each message is one sentence that names the line, the thread and the block.

#include <stdexcept>
#include <string>

namespace gpumem::trace {

// These end a launch early. See Execution::defect and Execution::failure.
struct Defect : std::runtime_error {
  using runtime_error::runtime_error;
};

struct Failure : std::runtime_error {
  using runtime_error::runtime_error;
};

struct BudgetSpent : Failure {
  BudgetSpent(const std::string& message, bool is_listening)
      : Failure(message), has_read_signals(is_listening) {}

  bool has_read_signals;  // so it may be waiting for another block
};

// The defects after which a launch goes on, so that it keeps its counts.
class Findings {
 public:
  // A race with another warp replaces one within a warp, which readers would put down to lockstep.
  template <class Describe>
  void add_race(bool across_warps, Describe describe) {
    if (!race_.empty() && (is_across_warps_ || !across_warps)) return;
    race_ = describe();
    is_across_warps_ = across_warps;
  }

  template <class Describe>
  void add_undefined_value(Describe describe) {
    if (undefined_value_.empty()) undefined_value_ = describe();
  }

  const std::string& race() const { return race_; }
  const std::string& undefined_value() const { return undefined_value_; }

 private:
  std::string race_;
  bool is_across_warps_ = false;
  std::string undefined_value_;
};

}  // namespace gpumem::trace

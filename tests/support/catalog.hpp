#pragma once

// For tests of the catalog's suites that need no GPU.

#include <string>
#include <vector>

#include "engine/workspace.hpp"
#include "trace/tracer.hpp"

namespace gpumem::testing {

// What `gpumem trace --suite SUITE --set ASSIGNMENT...` would run.
std::vector<Experiment> traced_plan(const std::string& suite,
                                    const std::vector<std::string>& assignments = {},
                                    const Device& device = nominal_device());

// A card that small inputs fill, so that they take the kernels and loops that large ones take on a real card.
Device card_of_one_sm();

// Traces the named variants as planned for `device`, and expects each to be ok.
void expect_right_on(const Device& device, const std::string& suite, const std::vector<std::string>& variants,
                     const std::vector<std::string>& assignments);

// An experiment's buffers after one launch on the CPU.
class AfterLaunch {
 public:
  AfterLaunch(const Experiment& experiment, const Work& one_launch);

  // The elements of the buffer in the launch's argument `i`.
  template <class T>
  std::vector<T> buffer(size_t i) const {
    const Region region = workspace_.region(launch_.args.at(i).holes.at(0).buffer().index);
    const auto* first = reinterpret_cast<const T*>(region.address);
    return {first, first + region.bytes / sizeof(T)};
  }

  // The value of the launch's argument `i`.
  template <class T>
  T argument(size_t i) const {
    T value;
    launch_.args.at(i).bytes.copy(reinterpret_cast<char*>(&value), sizeof value);
    return value;
  }

 private:
  Launch launch_;
  trace::Tracer tracer_;
  Workspace workspace_;
};

}  // namespace gpumem::testing

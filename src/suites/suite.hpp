#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "experiment/device.hpp"
#include "experiment/experiment.hpp"
#include "results/result.hpp"

namespace gpumem {

// What an experiment is built for.
struct Target {
  Device device = nominal_device();
  bool traced = false;  // on the CPU, where defaults are small; a point means the same launches either way

  // The size of a buffer that streams from DRAM. It follows only what is fixed of a card, so that the keys of
  // default rows are the same in every run.
  uint64_t streaming_bytes() const;
};

struct Parameter {
  std::string name;
  std::string help;

  // The one spelling of a value. Throws InputError.
  std::function<std::string(const std::string&)> canonical;
  std::function<std::vector<std::string>(const Target&)> defaults;
};

struct VariantInfo {
  std::string name;
  std::string description;
  bool only_when_named = false;
};

// A question, and the experiments that answer it. A user's own benchmark has one too, with no build.
struct Suite {
  std::string name;
  std::string question;
  std::vector<Parameter> parameters;  // the last varies fastest
  std::vector<VariantInfo> variants;

  // Fills in the buffers and variants for `experiment.params`, and removes the parameters that mean nothing
  // at that point. Throws InputError.
  std::function<void(Experiment& experiment, const Target&)> build;

  // A few sentences from this run's rows; empty where they allow none.
  std::function<std::string(std::span<const Row>)> finding;

  // Optional: adds the figures that only this suite has to the rows of one point.
  std::function<void(std::span<Row> point)> derive;
};

// Ready-made parts of a Parameter.
std::function<std::string(const std::string&)> one_of(std::string kind, std::vector<std::string> choices);
std::function<std::string(const std::string&)> integer_between(int64_t least, int64_t most);
std::function<std::vector<std::string>(const Target&)> always(std::vector<std::string> values);
std::function<std::vector<std::string>(const Target&)> timed_or_traced(std::vector<std::string> timed,
                                                                       std::vector<std::string> traced);
std::vector<std::string> streaming_size(const Target& target);
std::string canonical_size(const std::string& text);

// For Variant::unavailable: empty if the target has compute capability `sm`.
std::string needs_sm(const Target& target, int sm, const std::string& feature);

// The unsigned C++ type of that size, as kernel names spell it.
std::string unsigned_type(uint64_t bytes);

}  // namespace gpumem

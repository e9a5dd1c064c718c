#pragma once

// A description at one point: all that can be known before the compiler has run.

#include "compile/source.hpp"
#include "config/own/buffers.hpp"
#include "experiment/experiment.hpp"

namespace gpumem::own {

// One scalar, pointer or tensor map, before the kernel's signature has given it a type and a place.
struct Value {
  std::string where;
  std::variant<Number, Slice, TensorMap> content;
  std::optional<DType> stated_type;
  const Formula* formula = nullptr;  // of a number
};

struct DraftLaunch {
  const LaunchSpec* spec;
  Source source;
  std::string kernel;
  std::vector<std::vector<Value>> args;
};

struct Draft {
  Point point;
  Experiment experiment;                           // its launches lack their kernels and arguments
  std::vector<std::vector<DraftLaunch>> launches;  // of each variant, in the order in which they run
};

// None where the benchmark's "where" does not hold. It points into the description. Throws InputError.
std::optional<Draft> draft_at(const Description& description, const Params& params, const Device& device,
                              FileCache& files);

}  // namespace gpumem::own

#pragma once

// Variants that time the kernels of hierarchy.cu on a working set.

#include <string>

#include "hierarchy/routes.hpp"
#include "suites/suite.hpp"
#include "util/units.hpp"

namespace gpumem {

constexpr uint64_t kLargestL1 = 256 * kKiB;

// How a thread asks for memory: a struct of kernels/hierarchy/paths.cuh, and the bytes of one load (4 or 16).
struct Path {
  enum class Kind { plain, read_only, uncached, texture, shared };
  Kind kind = Kind::plain;
  uint32_t width = 4;
};

// For Parameter::canonical: a size that the probes can take.
std::string canonical_working_set(const std::string& text);

// The parameters that the classes below read from an experiment.
Parameter rounds_parameter();
Parameter blocks_parameter();

// Adds variants that measure latency. Hops are at least `stride` bytes long.
class Chases {
 public:
  Chases(Experiment& experiment, uint64_t size, uint64_t stride);

  void add(const std::string& name, Path path);

 private:
  Experiment& experiment_;
  hierarchy::Chase route_;
  BufferId ring_, sums_, cycles_, nanoseconds_;
};

// Adds variants that measure bandwidth.
class Sweeps {
 public:
  Sweeps(Experiment& experiment, const Target& target, uint64_t size);

  void read(const std::string& name, Path path);

  // Loads from each line `loads` times in a row, and counts its bytes once.
  void reread(const std::string& name, Path::Kind kind, uint32_t loads);

  void write(const std::string& name, Path::Kind kind);

 private:
  hierarchy::Sweep route(uint32_t width, uint64_t bytes_per_round) const;
  Launch launch(const std::string& kernel, std::vector<Argument> args, Path::Kind kind = {}) const;
  void add(const std::string& name, Launch work, Launch reference, uint64_t bytes_per_block);

  Experiment& experiment_;
  uint64_t size_, blocks_, rounds_;
  bool streams_;
  BufferId data_, sums_;
};

}  // namespace gpumem

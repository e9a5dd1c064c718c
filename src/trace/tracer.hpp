#pragma once

// The executor that needs no GPU: it runs a launch's PTX on the CPU, warp by warp. See docs/trace.md.

#include <map>
#include <memory>
#include <optional>

#include "executor/executor.hpp"
#include "util/units.hpp"
#include "trace/machine/lazy_memory.hpp"

namespace gpumem::trace {

constexpr uint64_t kAllBlocks = ~0ULL;

struct Options {
  Device device = nominal_device();

  // The most blocks of a launch to run, or kAllBlocks. Without it, a launch is sampled if it would take more
  // than `whole_launch_instructions` and nobody needs every block.
  std::optional<uint64_t> blocks;
  uint64_t whole_launch_instructions = 10'000'000;

  uint64_t instruction_budget = 20'000'000;  // of one block, in warp instructions
  uint64_t memory_limit = 8 * kGiB;
};

// Both load() and execute() throw InputError for PTX that a user wrote wrongly. Not for use by two threads at
// once, though each may have a tracer of its own.
class Tracer final : public Executor {
 public:
  explicit Tracer(Options options = {});
  ~Tracer() override;

  const Device& device() const override { return options_.device; }
  Memory& memory() override { return memory_; }
  Figures load(const Work& work) override;

  // Throws Unsupported when a warp reaches an instruction that is not covered.
  Execution execute(const Work& work, const Bindings& bindings, Needs needs = {}) override;

  // Warp instructions, of all launches that ran to their end.
  uint64_t instructions() const { return instructions_; }

 private:
  struct LoadedModule;

  class Run;

  LoadedModule& loaded(const ModulePtr& module);

  Options options_;
  LazyMemory memory_;
  std::map<ModulePtr, std::unique_ptr<LoadedModule>> modules_;
  uint64_t instructions_ = 0;
};

}  // namespace gpumem::trace

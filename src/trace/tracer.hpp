#pragma once

// The executor that needs no GPU: it runs each launch's PTX on the CPU, warp by warp. See docs/trace.md.

#include <map>
#include <memory>

#include "executor/executor.hpp"
#include "trace/machine/lazy_memory.hpp"
#include "trace/options.hpp"

namespace gpumem::trace {

class LoadedModule;

// Both load() and execute() throw InputError for PTX that a user wrote wrongly. Not for use by two threads at
// once, though each may have a tracer of its own.
class Tracer final : public Executor {
 public:
  explicit Tracer(Options options = {});
  ~Tracer() override;

  const Device& device() const override { return options_.device; }
  Memory& memory() override { return memory_; }
  Figures load(const gpumem::Step& step) override;

  // Throws Unsupported when a warp reaches an instruction that is not covered.
  Execution execute(const Work& work, const Bindings& bindings, Needs needs = {}) override;

  // Warp instructions, of all launches that ran to their end.
  uint64_t instructions() const { return instructions_; }

 private:
  LoadedModule& loaded(const ModulePtr& module);

  Options options_;
  LazyMemory memory_;
  std::map<ModulePtr, std::unique_ptr<LoadedModule>> modules_;
  uint64_t instructions_ = 0;
};

}  // namespace gpumem::trace

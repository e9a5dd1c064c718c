#pragma once

#include <map>
#include <string>

#include "experiment/module.hpp"
#include "results/traffic.hpp"
#include "trace/decode/linkage.hpp"
#include "trace/source_text.hpp"

namespace gpumem::trace {

// A module's PTX, whose kernels are decoded on first use. Its functions throw InputError for PTX that a user
// wrote wrongly, and Unsupported for other PTX that they cannot read.
class LoadedModule {
 public:
  LoadedModule(const Module& module, uint64_t memory_limit);

  const Program& program(const std::string& kernel);
  void describe(const SourceLine& line, LineTraffic& traffic);

 private:
  Program decode(const std::string& symbol);

  const Module& module_;
  ptx::Module syntax_;
  ModuleMemory memory_;
  SourceText source_{module_};
  std::map<std::string, Program> programs_;
};

}  // namespace gpumem::trace

#pragma once

#include <map>
#include <string>
#include <vector>

#include "experiment/work.hpp"
#include "gpu/driver.hpp"

namespace gpumem::gpu {

// The modules that the current context has loaded, with their kernels and variables. Each is loaded on first
// use.
class Modules {
 public:
  // A variable, and a copy of it from before anything wrote it.
  struct Variable {
    Region now, as_loaded;
  };

  explicit Modules(CUstream stream) : stream_(stream) {}

  // Throws Unsupported for a module that is not for this card or this driver.
  CUfunction function(const Launch& launch);

  // Null if the assembler has dropped it.
  const Variable* variable(const ModulePtr& module, const std::string& symbol);

  // Those that the work's kernels may write.
  std::vector<const Variable*> written_by(const Work& work);

 private:
  using Name = std::pair<ModulePtr, std::string>;

  CUmodule loaded(const ModulePtr& module);

  CUstream stream_;
  std::map<ModulePtr, CUmodule> modules_;
  std::map<Name, CUfunction> functions_;
  std::map<Name, Variable> variables_;
};

}  // namespace gpumem::gpu

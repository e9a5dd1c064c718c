#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "experiment/argument.hpp"
#include "experiment/module.hpp"

namespace gpumem {

struct Launch {
  ModulePtr module;
  std::string kernel;  // see Module::kernel
  Dim3 grid;
  Dim3 block;
  std::vector<Argument> args;
  uint64_t shared_bytes = 0;    // dynamic
  std::optional<Dim3> cluster;  // in blocks
  bool cooperative = false;     // all its blocks are resident at once, so that they can wait for each other

  // The rest is what the compiler and the PTX tell of a user's kernel.
  bool stackless = false;     // the assembler is known to keep all its local arrays in registers
  uint64_t registers = 0;     // of a thread
  bool is_oblivious = false;  // see MemoryUse

  // The symbols of the module's variables that it may write. Every execution finds them as they were loaded.
  std::vector<std::string> written_variables;

  // Buffers that it reaches with no argument: as variables, or by pointers that an earlier step stored.
  std::vector<std::pair<BufferId, Use>> indirect_uses;

  // Why no CUDA card could take this grid, block or cluster; empty if one can.
  std::string beyond_limits() const;

  // Likewise for this very kernel, with its launch bounds, its registers and the cluster that it asks for.
  std::string refusal() const;

  bool operator==(const Launch&) const = default;
};

}  // namespace gpumem

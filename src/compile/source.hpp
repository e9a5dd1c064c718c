#pragma once

// What the compiler is asked, and what it answers.

#include <compare>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "experiment/elements.hpp"
#include "experiment/memory_use.hpp"
#include "experiment/module.hpp"

namespace gpumem {

// A user's file and everything that decides what it compiles to. Paths are absolute.
struct Source {
  std::string path;
  std::vector<std::string> include_dirs;
  std::map<std::string, std::string> defines;
  std::vector<std::string> flags;

  // As C++ names them; a template's instance exists only if it is named. They end up in one module, and so
  // share its variables.
  std::vector<std::string> kernels;

  auto operator<=>(const Source&) const = default;
};

// A scalar, a pointer or a tensor map within a kernel's parameter.
struct Field {
  enum class Kind {
    number,
    boolean,
    pointer,
    tensor_map,
    untyped,  // PTX alone does not tell a signed from an unsigned integer, or either from a pointer
  };
  Kind kind = Kind::number;
  uint32_t offset = 0;
  std::optional<DType> type;  // for a pointer, what it points to, where that is a number
};

struct CompiledKernel {
  struct Parameter {
    uint32_t bytes = 0;
    bool is_struct = false;
    std::optional<std::vector<Field>> fields;  // in order, nested ones too, where they can be known
  };
  std::string symbol;
  std::vector<Parameter> parameters;
  MemoryUse memory_use;

  // As ptxas reported them.
  uint64_t registers = 0;
  bool spills = false;     // in the kernel or in a function that it calls
  bool stackless = false;  // see Launch
};

struct Compiled {
  std::string
      error;  // the compiler's message, if it does not compile: only the included files are then known
  bool blames_kernel = false;  // the source compiles without its kernels
  ModulePtr module;
  std::map<std::string, CompiledKernel> kernels;   // by the names in Source::kernels
  std::map<std::string, uint64_t> variable_bytes;  // of each __device__ and __constant__ variable, by symbol
  std::vector<std::string> included_files;
};

}  // namespace gpumem

#pragma once

#include <filesystem>
#include <map>
#include <set>

#include "compile/source.hpp"

namespace gpumem {

// Compiles users' sources with nvcc, which unlike NVRTC accepts host code and host headers.
// Its folder outlives the processes forked from its owner, so a worker that is started again compiles
// nothing.
class Compiler {
 public:
  static constexpr size_t kMostSources = 500;

  explicit Compiler(const std::set<Source>& sources);
  ~Compiler();
  Compiler(const Compiler&) = delete;
  Compiler& operator=(const Compiler&) = delete;

  // On all cores. A kernel that does not compile gets the compiler's message. Throws InputError without nvcc.
  std::map<Source, Compiled> compile(int sm) const;

 private:
  std::vector<Source> sources_;
  std::filesystem::path folder_;
};

}  // namespace gpumem

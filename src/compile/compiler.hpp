#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <set>

#include "compile/cache.hpp"

namespace gpumem {

using CompiledSources = std::map<Source, std::shared_ptr<const Compiled>>;

// Compiles users' sources with nvcc, which unlike NVRTC accepts host code and host headers. Where the user's
// cache cannot be written, its own folder serves as one. That outlives the processes forked from its owner,
// so a worker that is started again compiles nothing.
class Compiler {
 public:
  static constexpr size_t kMostBuilds = 500;

  // Throws InputError if sources like these would take too many builds.
  explicit Compiler(const std::set<Source>& expected);
  ~Compiler();
  Compiler(const Compiler&) = delete;
  Compiler& operator=(const Compiler&) = delete;

  // On all cores. Sources that differ only in their kernels share a build, unless it fails. Throws InputError
  // without nvcc.
  CompiledSources compile(const std::set<Source>& sources, int sm) const;

 private:
  NvccOutput output_of(const NvccJob& job) const;
  Compiled build(const Source& source, int sm) const;
  Compiled build_instances(const Source& source, const Module& plain, int sm) const;

  CompileCache cache_ = CompileCache::of_user();
  std::filesystem::path folder_;
};

}  // namespace gpumem

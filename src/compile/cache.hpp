#pragma once

// A folder of nvcc's outputs, one file each. An entry serves only while its key is the same, every file that
// was included has the same contents, and no header has appeared where the preprocessor would now find it.
//
// Entries are replaced in one step and carry a checksum, so any number of runs can share the folder. Trouble
// with it is never an error: the source is then compiled again.

#include <chrono>
#include <filesystem>
#include <optional>

#include "compile/nvcc.hpp"

namespace gpumem {

class CompileCache {
 public:
  using Time = std::chrono::system_clock::time_point;

  // The user's: gpumem under XDG_CACHE_HOME, of at most GPUMEM_CACHE_SIZE. Throws InputError for a bad size.
  static CompileCache of_user();

  // With no room, or no folder, it keeps nothing.
  CompileCache(std::filesystem::path folder, uint64_t most_bytes);

  // The name of a key's entry.
  static std::string name_for(const std::string& key);

  std::optional<NvccOutput> find(const std::string& key) const;

  // Says whether it was kept. An output is not if one of its files has changed since nvcc `started`.
  bool store(const std::string& key, const NvccOutput& output, const std::vector<std::string>& search_folders,
             Time started) const;

  // Removes the entries that were used the longest ago, until the rest fit.
  void trim() const;

 private:
  std::filesystem::path folder_;
  uint64_t most_bytes_;
};

}  // namespace gpumem

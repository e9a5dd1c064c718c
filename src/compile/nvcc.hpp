#pragma once

// One run of nvcc.

#include <filesystem>
#include <string>
#include <vector>

#include "compile/source.hpp"

namespace gpumem {

// What is kept of a run. Its text has the user's own names for the include folders.
struct NvccOutput {
  std::string cubin;  // empty if the source does not compile
  std::string ptx;
  std::string log;
  std::vector<std::string>
      initialised_variables;  // PTX leaves out an initialiser of zeros, but these have one
  std::vector<std::string> included_files;

  bool succeeded() const { return !cubin.empty(); }

  // False after a failure that may be the machine's, such as a full disk or a lack of memory.
  bool is_repeatable() const;
};

class NvccJob {
 public:
  // Throws InputError for an architecture that makes no sense.
  NvccJob(Source source, int sm);

  // All that decides the output, but for the contents of the files that the source includes. Finding it
  // starts no program.
  std::string key() const;

  // Where the preprocessor may look for a header, besides the folder of the file that includes it.
  std::vector<std::string> search_folders() const;

  // In `folder`, which it makes and removes. Throws InputError if there is no nvcc.
  NvccOutput run(const std::filesystem::path& folder) const;

  // Of a run that succeeded.
  ModulePtr module_of(const NvccOutput& output) const;

 private:
  Source source_;
  std::vector<std::string> words_;
  bool has_machine_code_;
};

}  // namespace gpumem

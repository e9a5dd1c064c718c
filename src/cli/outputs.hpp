#pragma once

#include "cli/command.hpp"
#include "core/result.hpp"

namespace gpumem::cli {

// Where results go: the files that the options name, and a table on stdout unless one of them is "-".
class Outputs {
 public:
  Outputs();

  std::vector<Option> options();

  // Before any work: every path can be written, and none is named twice or is one of `inputs`.
  void check(const std::vector<std::string>& inputs = {}) const;

  // Writes all that it can before it throws for one that failed.
  void write(const Results& results) const;

 private:
  struct Format {
    std::string option;
    std::string help;
    std::string (*render)(const Results&);
    std::optional<std::string> path;
  };
  std::vector<Format> formats_;
};

}  // namespace gpumem::cli

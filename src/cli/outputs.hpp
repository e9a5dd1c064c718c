#pragma once

#include <set>

#include "cli/command.hpp"
#include "cli/destinations.hpp"
#include "results/result.hpp"

namespace gpumem::cli {

// Where results go: the files that the options name, and a table on stdout unless one of them is "-".
// A path may hold {host} and {gpu}; with {gpu}, each card has a file of its own.
class Outputs {
 public:
  struct Format {
    std::string option;
    std::string help;
    std::string (*render)(const Results&);
    std::optional<std::string> path;
  };

  explicit Outputs(const std::vector<Format>& more = {});

  std::vector<Option> options();

  bool takes_stdout() const;

  // Needs only the host and the cards of `results`.
  void check(const Results& results, const std::vector<std::string>& inputs) const;

  // A card among `finished` is complete in its own file, whatever became of the others.
  void write(const Results& results, const std::set<std::string>& finished = {}) const;

 private:
  std::vector<Destination> destinations(const Results& results, const std::set<std::string>& finished) const;

  std::vector<Format> formats_;
};

}  // namespace gpumem::cli

#pragma once

// Ties buffers to the module variables that they name as their "symbol". Its functions throw InputError.

#include <set>

#include "config/own/draft.hpp"

namespace gpumem::own {

class Symbols {
 public:
  explicit Symbols(const Description& description) : description_(description) {}

  // The buffer that stands for each of the module's variables that has one, by the variable's symbol.
  std::map<std::string, BufferId> buffers_in(const Compiled& module, const Draft& draft);

  // After all points, since a define may decide whether a module has a variable.
  void check_all_found() const;

 private:
  const Description& description_;
  std::set<std::string> variables_;  // the names of all that have been seen
  std::set<size_t> found_;           // the buffers whose symbol a module has had
};

}  // namespace gpumem::own

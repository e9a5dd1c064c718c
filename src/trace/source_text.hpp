#pragma once

#include <map>
#include <string>
#include <vector>

#include "experiment/module.hpp"
#include "ptx/syntax.hpp"

namespace gpumem::trace {

// The lines of one module's source: built in for the catalog, and otherwise read from disk.
class SourceText {
 public:
  explicit SourceText(const Module& module) : module_(module) {}

  // The statement that the line is a part of, on one line. Empty if the file or the line is not there.
  std::string at(ptx::Place place);

 private:
  std::string contents_of(std::string_view path) const;

  const Module& module_;
  std::map<std::string_view, std::vector<std::string>> files_;
};

}  // namespace gpumem::trace

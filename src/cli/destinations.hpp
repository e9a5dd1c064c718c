#pragma once

// The files that a command writes, whatever is in them.

#include <functional>
#include <string>
#include <vector>

namespace gpumem::cli {

struct Destination {
  std::string option;
  std::string path;  // "-" is stdout
  std::function<std::string()> render;
  bool makes_folders = false;
};

// Before any work: every path can be written, and none is named twice or is one of `inputs`.
void check_destinations(const std::vector<Destination>& destinations, const std::vector<std::string>& inputs);

// `table` goes to stdout unless a destination does. Writes all that it can before it throws for one that
// failed.
void deliver(const std::vector<Destination>& destinations, const std::function<std::string()>& table);

}  // namespace gpumem::cli

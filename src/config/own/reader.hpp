#pragma once

#include "config/node.hpp"
#include "config/own/description.hpp"

namespace gpumem::own {

// Of a benchmark that has a `source`. Adds the sources and data files that it names to `files`. Throws
// InputError.
Description read_description(const ConfigNode& benchmark, std::vector<std::string>& files);

}  // namespace gpumem::own

#pragma once

#include "config/node.hpp"
#include "suites/catalog.hpp"

namespace gpumem::own {

// Makes a suite of a benchmark that has a `source`, so that it goes the catalog's way from here on.
// Adds the sources and data files that it names to `files`.
SuitePtr read_suite(const ConfigNode& benchmark, std::vector<std::string>& files);

}  // namespace gpumem::own

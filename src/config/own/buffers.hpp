#pragma once

#include <map>
#include <string>

#include "experiment/experiment.hpp"
#include "config/own/point.hpp"

namespace gpumem::own {

// Data files by path, each read once however many points use it.
using FileCache = std::map<std::string, FileBytes>;

Buffer read_buffer(const std::string& name, const ConfigNode& node, const Point& point, FileCache& files);

// The paths under its "init" and "expected".
std::vector<std::string> data_files_of(const ConfigNode& buffer);

}  // namespace gpumem::own

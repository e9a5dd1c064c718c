#pragma once

#include <map>
#include <string>

#include "core/experiment.hpp"
#include "engine/own/point.hpp"

namespace gpumem::own {

// Data files by path, each read once however many points use it.
using FileCache = std::map<std::string, FileBytes>;

Buffer read_buffer(const std::string& name, const ConfigNode& node, const Point& point, FileCache& files);

}  // namespace gpumem::own

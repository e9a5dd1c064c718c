#pragma once

#include <string>

namespace gpumem {

// The JSON Schema of config files, with the catalog's suites, parameters and variants. It knows keys and
// types; only read_config() and the planner know values.
std::string config_schema();

}  // namespace gpumem

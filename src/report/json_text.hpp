#pragma once

#include <string>

#include "results/result_json.hpp"

namespace gpumem::report {

// An object with one line for each element of its arrays, so that the file reads and diffs well.
std::string json_text(const Json& object);

}  // namespace gpumem::report

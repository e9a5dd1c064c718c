#pragma once

// Results as JSON. Rows also cross from the measuring process to its parent this way.

#include <nlohmann/json_fwd.hpp>

#include "results/result.hpp"

namespace gpumem {

using Json = nlohmann::ordered_json;

void to_json(Json& json, const Device& device);
void to_json(Json& json, const Row& row);
void to_json(Json& json, const Results& results);

// A row as files hold it: with the conditions of its run.
Json row_in_run(const Row& row, const Results& results);

// A field that is absent or null keeps its default, and any may be the text that a CSV file would hold. These
// throw InputError, naming the field.
void from_json(const Json& json, Device& device);
void from_json(const Json& json, Row& row);
void from_json(const Json& json, Conditions& conditions);
void from_json(const Json& json, Results& results);

}  // namespace gpumem

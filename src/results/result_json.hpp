#pragma once

// The result file's format. Rows also cross from the measuring process to its parent this way.

#include <nlohmann/json_fwd.hpp>

#include "results/result.hpp"

namespace gpumem {

using Json = nlohmann::ordered_json;

void to_json(Json& json, const Device& device);
void from_json(const Json& json, Device& device);

void to_json(Json& json, const Row& row);
void from_json(const Json& json, Row& row);

void from_json(const Json& json, OutputSummary& output);

// A row as files hold it: with what a comparison must know of its run.
Json row_in_run(const Row& row, const Results& results);

void to_json(Json& json, const Results& results);
void from_json(const Json& json, Results& results);

// Of a saved file, in which every row must belong to a suite and a card. Throws InputError.
Results parse_results(std::string_view text);

}  // namespace gpumem

#pragma once

// A run's results in each format. Users' text stays text in all of them.

#include <string>

#include "results/result.hpp"
#include "util/style.hpp"

namespace gpumem::report {

std::string to_text(const Results& results, const Style& style);
std::string to_markdown(const Results& results);
std::string to_html(const Results& results);
std::string to_json(const Results& results);
std::string to_csv(const Results& results);

// The plots alone. Throws InputError if there are none.
std::string to_svg(const Results& results);

}  // namespace gpumem::report

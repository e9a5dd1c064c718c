#pragma once

// The phrases that findings are made of. Each is empty where the rows that it needs have no time.

#include <span>
#include <string>
#include <vector>

#include "results/result.hpp"

namespace gpumem {

using Rows = std::span<const Row>;

// The variant's row if it is ok and timed, else null.
const Row* timed(Rows point, const std::string& variant);

// The row with the best speedup, the baseline apart; null if none has one.
const Row* fastest(Rows point);

// The point with the most bytes or arithmetic, where launch costs blur the least; the first of several.
Rows largest_point(Rows rows);

// The timed row that took the least time, other than that of `except`; null if there is none.
const Row* winner_of(Rows point, const std::string& except = "");

// "padded is 1.52x as fast as tiled", "staged is 3% slower than coalesced", "a is no different from b"
std::string compare(Rows point, const std::string& variant, const std::string& other);

// "tuned reaches 96% to 99% of memcpy", over all points.
std::string share_of(Rows rows, const std::string& variant, const std::string& ceiling);

// "At size=1GiB: first; second. ", of the clauses that are not empty.
std::string sentence(const std::string& opening, std::vector<std::string> clauses);
std::string sentence_at(Rows point, std::vector<std::string> clauses);

// The fastest variant against the baseline, at the largest point.
std::string fastest_finding(Rows rows);

}  // namespace gpumem

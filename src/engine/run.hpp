#pragma once

// A config's whole way to results: the plan, a supervised worker for each card, and the suites' findings.

#include <set>

#include "engine/cards.hpp"
#include "engine/plan.hpp"

namespace gpumem::engine {

// With no cards and no rows yet.
Results start_results(const Settings& settings);

struct Outcome {
  Results results;
  std::set<std::string> finished;     // the UUIDs of the cards whose rows are complete
  std::vector<std::string> setbacks;  // why the others' are not
};

// "card 1: " where there are several.
std::string card_label(size_t index, size_t cards);

// Gives each job its settings and its plan. Throws what supervise_all() throws.
Outcome run(const Planner& planner, std::vector<Assignment> cards, bool together);

}  // namespace gpumem::engine

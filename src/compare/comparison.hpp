#pragma once

#include <map>
#include <string>
#include <vector>

#include "compare/judge.hpp"

namespace gpumem::compare {

// It points into the cards that were compared.
struct Comparison {
  Rules rules;
  Metrics metrics;
  bool several_cards = false;
  std::vector<std::string> incomplete_files;
  std::vector<Judgement> rows;  // worst first

  bool passed() const;
  std::map<Verdict, size_t> tally() const;
};

// Cards are paired by UUID, unless `before` has only one: that one stands against each of `after`.
// Throws InputError where the two cannot be compared.
Comparison compare(const std::vector<Card>& before, const std::vector<Card>& after, const Rules& rules);

}  // namespace gpumem::compare

#pragma once

// The verdict on one row against another, for compare and for outliers alike.

#include <string>
#include <vector>

#include "compare/rules.hpp"

namespace gpumem::compare {

// Worst first.
enum class Verdict {
  broken,   // its status got worse
  changed,  // its outputs
  slower,
  missing,       // the row, or its figure
  inconclusive,  // the change passes the threshold, but the intervals overlap
  unmeasured,    // there are no two figures to compare
  faster,
  added,
  same,
};

std::string name_of(Verdict verdict);

// "wrong: out[3] is 1, expected 2"
std::string state_of(const Record& row);

// It points into the cards that were judged.
struct Judgement {
  const Record* row = nullptr;
  Verdict verdict = Verdict::same;
  bool fails = false;
  const Metric* metric = nullptr;  // that decided; null where no figures did
  Estimate before, after;
  bool estimated = false;
  std::string note;
  const Card* card = nullptr;  // where the rows of several are listed together

  double change_percent() const;
  double loss_percent() const;  // positive where the change is for the worse
};

void sort_worst_first(std::vector<Judgement>& judgements);

// One judgement for each row of either card.
std::vector<Judgement> judge(const Card& before, const Card& after, const Metrics& metrics,
                             const Rules& rules);

}  // namespace gpumem::compare

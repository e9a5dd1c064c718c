#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "compare/judge.hpp"

namespace gpumem::compare {

struct Shortfall {
  Judgement judgement;
  bool of_reference = false;  // else of the median
};

struct Outlier {
  const Card* card;
  std::vector<Shortfall> rows;  // worst first; there may be none if its run is incomplete
};

struct CardModel {
  std::string device;
  size_t cards = 0;
  Metrics metrics;
  bool has_reference = false;
  bool estimated = false;  // some counts are
  std::vector<Outlier> outliers;
};

// It owns the cards that its findings point into, so it cannot be copied.
class Fleet {
 public:
  // A card's rows may come from several files. Throws InputError where the cards cannot be compared.
  Fleet(std::vector<Card> cards, std::vector<Card> reference, Rules rules, std::optional<size_t> expected);
  Fleet(const Fleet&) = delete;
  Fleet& operator=(const Fleet&) = delete;

  const Rules& rules() const { return rules_; }
  const std::vector<CardModel>& models() const { return models_; }
  bool has_reference() const { return !reference_.empty(); }
  std::optional<size_t> expected() const { return expected_; }
  size_t cards() const { return cards_.size(); }
  size_t outliers() const;
  bool passed() const { return outliers() == 0 && cards() >= expected_; }

 private:
  CardModel examine(const std::vector<const Card*>& cards);
  const Card* reference_for(const Card& median);

  std::vector<Card> cards_, reference_;
  Rules rules_;
  std::optional<size_t> expected_;
  std::deque<Card> medians_;
  std::vector<CardModel> models_;
};

}  // namespace gpumem::compare

#include "compare/fleet.hpp"

#include <fmt/format.h>

#include <map>
#include <set>

#include "compare/median.hpp"
#include "util/error.hpp"
#include "util/text.hpp"

namespace gpumem::compare {
namespace {

void absorb(Card& card, Card more, const Rules& rules) {
  card.metrics |= more.metrics;
  card.complete &= more.complete;
  rules.check_alike(card, more, rules.metrics_among(card.metrics));
  for (std::string Card::* condition : {&Card::device, &Card::cache, &Card::method, &Card::seed}) {
    if ((card.*condition).empty()) card.*condition = more.*condition;
  }
  card.rows.append_range(more.rows);
  std::ranges::sort(card.rows, {}, &Record::key);
  if (const auto twin = std::ranges::adjacent_find(card.rows, {}, &Record::key); twin != card.rows.end()) {
    throw InputError(fmt::format("duplicate key: '{}' of {} is in both {} and {}; give one run of each card",
                                 twin->name(), card.name(), card.file, more.file));
  }
}

// Sorted by name.
std::vector<Card> each_card_once(std::vector<Card> cards, const Rules& rules) {
  std::map<std::string, Card> by_name;
  for (Card& card : cards) {
    if (card.name().empty())
      throw InputError(card.file + ": to tell cards apart, rows need the columns host and gpu");
    const auto [known, is_first] = by_name.try_emplace(lowercase(card.name()));
    is_first ? void(known->second = std::move(card)) : absorb(known->second, std::move(card), rules);
  }
  cards.clear();
  for (auto& [name, card] : by_name) cards.push_back(std::move(card));
  return cards;
}

// The rows of `card` that fail against `standard`. A wrong row fails even where the whole fleet has it wrong.
std::vector<Judgement> failures(const Card& standard, const Card& card, const Metrics& metrics,
                                const Rules& rules) {
  std::vector<Judgement> judgements = judge(standard, card, metrics, rules);
  for (Judgement& judgement : judgements) {
    // Throttling excuses a change to a kernel, but it is just what makes a card fall short.
    if (judgement.verdict == Verdict::inconclusive && judgement.row->has(Flag::throttled) &&
        !judgement.row->has(Flag::disturbed) &&
        judgement.loss_percent() > rules.threshold_for(*judgement.row))
      judgement.verdict = Verdict::slower, judgement.fails = true;
    if (judgement.verdict == Verdict::missing || !judgement.row->is_failure()) continue;
    judgement = {
        .row = judgement.row, .verdict = Verdict::broken, .fails = true, .note = state_of(*judgement.row)};
  }
  std::erase_if(judgements, [](const Judgement& judgement) { return !judgement.fails; });
  sort_worst_first(judgements);
  return judgements;
}

}  // namespace

Fleet::Fleet(std::vector<Card> cards, std::vector<Card> reference, Rules rules,
             std::optional<size_t> expected)
    : cards_(each_card_once(std::move(cards), rules)),
      reference_(std::move(reference)),
      rules_(std::move(rules)),
      expected_(expected) {
  rules_.check_suites({cards_, reference_});
  for (const Card& card : reference_) {
    if (!card.complete) throw InputError(fmt::format("--reference: {} is of an incomplete run", card.file));
  }
  std::map<std::string, std::vector<const Card*>> by_model;
  for (const Card& card : cards_) by_model[lowercase(card.device)].push_back(&card);
  for (const auto& [device, members] : by_model) models_.push_back(examine(members));
  if (has_reference() && std::ranges::none_of(models_, &CardModel::has_reference)) {
    throw InputError(fmt::format("--reference: {} is of the model '{}', and no card here is",
                                 reference_[0].file, reference_[0].device));
  }
}

size_t Fleet::outliers() const {
  size_t count = 0;
  for (const CardModel& model : models_) count += model.outliers.size();
  return count;
}

CardModel Fleet::examine(const std::vector<const Card*>& cards) {
  const Card& median = medians_.emplace_back(median_card(cards, rules_));
  const Card* reference = reference_for(median);
  CardModel model{median.device, cards.size(), rules_.metrics_among(median.metrics), reference != nullptr};
  for (const Card* card : cards) {
    model.estimated |= std::ranges::any_of(card->rows, &Record::estimated);
    Outlier outlier{card};
    std::set<std::string_view> named;
    for (const Card* standard : {&median, reference}) {
      if (standard == nullptr) continue;
      const Metrics metrics = rules_.metrics_among(median.metrics & standard->metrics);
      for (Judgement& row : failures(*standard, *card, metrics, rules_)) {
        if (named.insert(row.row->key).second)
          outlier.rows.push_back({std::move(row), standard == reference});
      }
    }
    if (!outlier.rows.empty() || !card->complete) model.outliers.push_back(std::move(outlier));
  }
  if (model.metrics.empty() && model.outliers.empty())
    throw InputError(fmt::format("{}: no row has {}", median.file, rules_.wanted_figure()));
  return model;
}

// The median of the reference's cards of this model, if it has any.
const Card* Fleet::reference_for(const Card& median) {
  std::vector<const Card*> cards;
  for (const Card& card : reference_) {
    if (may_be_same(card.device, median.device)) cards.push_back(&card);
  }
  if (cards.empty()) return nullptr;
  const Card& reference = medians_.emplace_back(median_card(cards, rules_));
  const Metrics metrics = rules_.metrics_among(median.metrics & reference.metrics);
  rules_.check_alike(reference, median, metrics);
  if (median.metrics.any() && (metrics.empty() || !reference.shares_a_key_with(median))) {
    throw InputError(fmt::format("--reference: {} and {} have no rows in common that have {}", reference.file,
                                 median.file, rules_.wanted_figure()));
  }
  return &reference;
}

}  // namespace gpumem::compare

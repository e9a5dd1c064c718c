#include "compare/comparison.hpp"

#include <fmt/format.h>

#include "util/error.hpp"
#include "util/text.hpp"

namespace gpumem::compare {
namespace {

// A card keeps its UUID when its host is renamed, as a container's is on every run.
const Card* partner_of(const Card& card, const std::vector<Card>& others) {
  const Card* partner = nullptr;
  const std::string name = lowercase(card.name()), gpu = lowercase(card.gpu);
  for (const Card& other : others) {
    if (lowercase(other.name()) == name) return &other;
    if (!gpu.empty() && lowercase(other.gpu) == gpu) partner = &other;
  }
  return partner;
}

MetricSet metrics_of(const std::vector<Card>& cards) {
  MetricSet metrics;
  for (const Card& card : cards) metrics |= card.metrics;
  return metrics;
}

[[noreturn]] void refuse_strangers(const std::vector<Card>& before, const std::vector<Card>& after) {
  const auto example = [](const std::vector<Card>& cards) {
    return fmt::format("{} has '{}'{}", cards[0].file,
                       std::ranges::min(cards[0].rows, {}, &Record::position).name(),
                       cards.size() > 1 ? " on " + cards[0].name() : "");
  };
  throw InputError(fmt::format("no rows in common: {}, and {}{}", example(before), example(after),
                               before.size() > 1 ? "; 'gpumem outliers' compares different cards" : ""));
}

}  // namespace

bool Comparison::passed() const {
  return incomplete_files.empty() && std::ranges::none_of(rows, &Judgement::fails);
}

std::map<Verdict, size_t> Comparison::tally() const {
  std::map<Verdict, size_t> counts;
  for (const Judgement& row : rows) ++counts[row.verdict];
  return counts;
}

Comparison compare(const std::vector<Card>& before, const std::vector<Card>& after, const Rules& rules) {
  Comparison comparison{.rules = rules,
                        .metrics = rules.metrics_among(metrics_of(before) & metrics_of(after)),
                        .several_cards = before.size() > 1 || after.size() > 1};
  const auto add = [&](const Card& earlier, const Card& later, const Card& named) {
    for (Judgement& judgement : judge(earlier, later, comparison.metrics, rules))
      comparison.rows.emplace_back(std::move(judgement)).card = &named;
  };
  comparison.rows.reserve(after.size() * after[0].rows.size());

  const Card nothing;
  std::vector<const Card*> partners;
  bool in_common = false;
  for (const Card& card : after) {
    const Card* partner =
        partners.emplace_back(before.size() == 1 ? before.data() : partner_of(card, before));
    if (partner != nullptr) rules.check_alike(*partner, card, comparison.metrics);
    in_common |= partner != nullptr && partner->shares_a_key_with(card);
    add(partner != nullptr ? *partner : nothing, card, card);
  }
  for (const Card& card : before) {
    if (!std::ranges::contains(partners, &card)) add(card, nothing, card);
  }
  if (!in_common) refuse_strangers(before, after);
  rules.check_suites({before, after});

  const auto tells = [](const Judgement& row) {
    return row.metric != nullptr || row.verdict == Verdict::broken || row.verdict == Verdict::changed;
  };
  if (std::ranges::none_of(comparison.rows, tells)) {
    throw InputError(
        fmt::format("no row has {} in both {} and {}", rules.wanted_figure(), before[0].file, after[0].file));
  }
  for (const std::vector<Card>* cards : {&before, &after}) {
    if (!std::ranges::all_of(*cards, &Card::complete))
      comparison.incomplete_files.push_back(cards->front().file);
  }
  sort_worst_first(comparison.rows);
  return comparison;
}

}  // namespace gpumem::compare

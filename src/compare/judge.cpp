#include "compare/judge.hpp"

#include <fmt/format.h>

#include <cmath>
#include <tuple>

namespace gpumem::compare {
namespace {

// Keeps a change of exactly the threshold on the passing side, whichever way its division rounds.
constexpr double kRounding = 1e-9;

auto order_of(const Judgement& judgement) {
  return std::tuple(!judgement.fails, judgement.verdict, -judgement.loss_percent(), judgement.row->position);
}

Verdict verdict_on(const Judgement& figures, double threshold) {
  const double loss = figures.loss_percent();
  const bool within = std::abs(loss) <= threshold + kRounding;
  if (figures.metric->kind == Metric::Kind::count) {
    if (loss == 0) return Verdict::same;
    if (figures.estimated && within) return Verdict::inconclusive;
  } else if (within) {
    return Verdict::same;
  } else if (figures.before.low <= figures.after.high && figures.after.low <= figures.before.high) {
    return Verdict::inconclusive;
  }
  return loss > 0 ? Verdict::slower : Verdict::faster;
}

// A trace without a column for textures counted them among its global loads, and by another rule.
bool counts_textures_otherwise(const Record& row, const Record& other) {
  return !row.time_us && !row.figures["texture_sectors"] && other.figures["texture_sectors"] > 0;
}

class Judge {
 public:
  Judge(const Metrics& metrics, const Rules& rules, const Card& before, const Card& after)
      : metrics_(metrics),
        rules_(rules),
        same_model_(may_be_same(before.device, after.device)),
        // Another card or the tracer may round approximate functions and matrix products differently.
        compares_outputs_(same_model_ && may_be_same(before.method, after.method) && !rules.allow_changed) {}

  Judgement added(const Record& row) const {
    if (row.is_failure())
      return {.row = &row, .verdict = Verdict::broken, .fails = true, .note = "new, and " + state_of(row)};
    return {.row = &row, .verdict = Verdict::added, .note = row.severity() > 0 ? state_of(row) : ""};
  }

  Judgement missing(const Record& row, std::string note = "") const {
    return {.row = &row,
            .verdict = Verdict::missing,
            .fails = !rules_.allow_missing && row.required,
            .note = std::move(note)};
  }

  Judgement operator()(const Record& before, const Record& after) const {
    const bool is_as_good_as_ok =
        after.status == Status::ok || (after.status == Status::unchecked && after.is_sampled());
    if (after.severity() > before.severity() || (before.status == Status::ok && !is_as_good_as_ok)) {
      return {.row = &after,
              .verdict = Verdict::broken,
              .fails = true,
              .note = fmt::format("was {}, now {}", gpumem::name_of(before.status), state_of(after))};
    }
    std::optional<Judgement> worst;
    for (const Metric* metric : metrics_) {
      if (!before.find(metric) ||
          (MetricId(*metric) == "global_load_sectors" && counts_textures_otherwise(before, after)))
        continue;
      Judgement judgement = !after.find(metric) ? missing(after, fmt::format("it has no {}", metric->column))
                                                : by_metric(before, after, metric);
      if (!worst || order_of(judgement) < order_of(*worst)) worst = std::move(judgement);
    }
    if (compares_outputs_) {
      if (std::string change = change_between(before.outputs, after.outputs); !change.empty())
        return {.row = &after, .verdict = Verdict::changed, .fails = true, .note = std::move(change)};
      if (worst && worst->verdict == Verdict::faster && may_hide_dropped_work(before.outputs, after.outputs))
        doubt(*worst, "it may be doing less work, which a sample cannot settle: trace with --blocks all");
    }
    if (worst) return *worst;
    return {.row = &after,
            .verdict = Verdict::unmeasured,
            .note = after.severity() > 0    ? state_of(after)
                    : before.severity() > 0 ? "was " + state_of(before)
                                            : ""};
  }

 private:
  Judgement by_metric(const Record& before, const Record& after, const Metric* metric) const {
    Judgement judgement{
        .row = &after,
        .metric = metric,
        .before = *before.find(metric),
        .after = *after.find(metric),
        .estimated = metric->kind == Metric::Kind::count && (before.estimated || after.estimated)};
    const double threshold = rules_.threshold_for(after);
    if (metric->kind == Metric::Kind::speedup && same_model_)
      discount_baseline(judgement, before.time_us, after.time_us, threshold);
    judgement.verdict = verdict_on(judgement, threshold);
    judgement.fails =
        judgement.verdict == Verdict::slower || (judgement.verdict == Verdict::inconclusive &&
                                                 judgement.loss_percent() > 0 && !rules_.allow_inconclusive);
    if (metric->kind == Metric::Kind::count) return judgement;

    // A disturbed or throttled time can only be too long: it may fake a slowdown, or in the old run hide one.
    const bool is_slower = judgement.verdict == Verdict::slower;
    const Record& suspect = is_slower ? after : before;
    const char* run = is_slower ? "new" : "old";
    if (suspect.has(Flag::disturbed)) {
      doubt(judgement, fmt::format("another process was using the card in the {} run", run));
    } else if (suspect.has(Flag::throttled) && !are_throttled_alike(before, after, threshold)) {
      doubt(judgement, fmt::format("the card was throttled in the {} run", run));
    }
    return judgement;
  }

  void doubt(Judgement& judgement, std::string why) const {
    judgement.verdict = Verdict::inconclusive;
    judgement.fails = !rules_.allow_inconclusive;
    judgement.note = std::move(why);
  }

  // A kernel that always runs into the power limit must not fail every gate.
  static bool are_throttled_alike(const Record& before, const Record& after, double threshold) {
    const std::optional<double> was = before.figures["sm_clock_mhz"], is = after.figures["sm_clock_mhz"];
    return before.has(Flag::throttled) && after.has(Flag::throttled) && was && is &&
           std::abs(*is - *was) <= *was * threshold / 100;
  }

  // A baseline that got slower raises every speedup. On one model of card, its earlier time can stand in.
  static void discount_baseline(Judgement& speedup, const std::optional<Estimate>& time_before,
                                const std::optional<Estimate>& time_after, double threshold) {
    if (!time_before || !time_after) return;
    const double baseline_us = speedup.before.value * time_before->value;
    const Estimate fair = ratio_of({baseline_us, baseline_us, baseline_us}, *time_after);
    const double slowdown_percent = 100 * (speedup.after.value / fair.value - 1);
    if (slowdown_percent > 0) speedup.after = fair;
    if (slowdown_percent > threshold)
      speedup.note =
          fmt::format("over the earlier baseline, which now takes {:.1f}% longer", slowdown_percent);
  }

  const Metrics& metrics_;
  const Rules& rules_;
  bool same_model_;
  bool compares_outputs_;
};

}  // namespace

std::string name_of(Verdict verdict) {
  return std::array{"broken",     "changed", "slower", "missing", "inconclusive",
                    "unmeasured", "faster",  "new",    "same"}
      .at(static_cast<size_t>(verdict));
}

std::string state_of(const Record& row) {
  return (row.gate_passed == false ? "failing its gate" : gpumem::name_of(row.status)) +
         (row.note.empty() ? "" : ": " + row.note);
}

double Judgement::change_percent() const {
  return after.value == before.value ? 0 : 100 * (after.value - before.value) / before.value;
}

double Judgement::loss_percent() const {
  return metric != nullptr && metric->more_is_better() ? -change_percent() : change_percent();
}

void sort_worst_first(std::vector<Judgement>& judgements) {
  std::vector<std::pair<decltype(order_of({})), Judgement*>> order;
  order.reserve(judgements.size());
  for (Judgement& judgement : judgements) order.emplace_back(order_of(judgement), &judgement);
  std::ranges::sort(order);
  std::vector<Judgement> sorted;
  sorted.reserve(order.size());
  for (const auto& [rank, judgement] : order) sorted.push_back(std::move(*judgement));
  judgements = std::move(sorted);
}

std::vector<Judgement> judge(const Card& before, const Card& after, const Metrics& metrics,
                             const Rules& rules) {
  const Judge pair(metrics, rules, before, after);
  std::vector<Judgement> judgements;
  judgements.reserve(after.rows.size());
  auto earlier = before.rows.begin();
  for (const Record& row : after.rows) {
    for (; earlier != before.rows.end() && earlier->key < row.key; ++earlier)
      judgements.push_back(pair.missing(*earlier));
    const bool matched = earlier != before.rows.end() && earlier->key == row.key;
    judgements.push_back(matched ? pair(*earlier++, row) : pair.added(row));
  }
  for (; earlier != before.rows.end(); ++earlier) judgements.push_back(pair.missing(*earlier));
  return judgements;
}

}  // namespace gpumem::compare

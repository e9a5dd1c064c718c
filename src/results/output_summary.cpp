#include "results/output_summary.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace gpumem {
namespace {

constexpr double kSummingError = 1e-12;  // of each level, when sums are taken in another order

// Each run may be off by the tolerance, to opposite sides.
constexpr double kBothSides = 2;

// Errors with random signs add up to sqrt(count) times their size. Three such sums all but never pass this
// many times that.
constexpr double kDeviations = 3;

bool sketches_agree(const OutputSummary::Sketch& a, const OutputSummary::Sketch& b, uint64_t count,
                    double tolerance) {
  const int exponent = std::max(a.exponent, b.exponent);
  if (std::min(a.exponent, b.exponent) < exponent - 1) return false;
  const auto difference = [&](int i) {
    return a.sums.at((exponent - a.exponent) * Digest::kSums + i) -
           b.sums.at((exponent - b.exponent) * Digest::kSums + i);
  };
  const double each = kBothSides * tolerance + kSummingError;
  const auto elements = static_cast<double>(count);
  const double of_signed_sums = std::hypot(difference(1), difference(2), difference(3)) / std::sqrt(3.0);
  return std::abs(difference(0)) <= each * elements &&
         of_signed_sums <= kDeviations * each * std::sqrt(elements);
}

std::string change_in(const OutputSummary& before, const OutputSummary& after) {
  if (before.dtype != after.dtype || before.count != after.count)
    return fmt::format("{} was {} of {}, and is {} of {}", after.buffer, before.count, before.dtype,
                       after.count, after.dtype);
  const double tolerance = std::max(before.tolerance, after.tolerance);
  for (const auto& [index, was] : before.elements) {
    const auto is = after.elements.find(index);
    if (is != after.elements.end() &&
        std::abs(is->second - was) >
            kBothSides * tolerance * std::max({std::abs(was), before.scale, after.scale}))
      return fmt::format("{}[{}] was {:.9g}, and is {:.9g}", after.buffer, index, was, is->second);
  }
  if (before.hash.empty() || after.hash.empty() || before.hash == after.hash) return "";
  if (tolerance == 0 || !before.sketch || !after.sketch)
    return after.buffer + " is no longer the same, bit for bit";
  return sketches_agree(*before.sketch, *after.sketch, after.count, tolerance)
             ? ""
             : after.buffer + " has changed by more than its tolerance";
}

bool overlap(const OutputSummary& a, const OutputSummary& b) {
  if (std::ranges::any_of(a.elements,
                          [&](const auto& element) { return b.elements.contains(element.first); }))
    return true;
  return !a.hash.empty() && !b.hash.empty();
}

// Outputs are paired by name, and by position where one was renamed.
const OutputSummary* partner_of(const OutputSummaries& before, size_t i, const OutputSummaries& after) {
  const auto named = std::ranges::find(after, before[i].buffer, &OutputSummary::buffer);
  return named != after.end() ? &*named : before.size() == after.size() ? &after[i] : nullptr;
}

}  // namespace

std::string change_between(const OutputSummaries& before, const OutputSummaries& after) {
  for (size_t i = 0; i < before.size() && !after.empty(); ++i) {
    const OutputSummary* partner = partner_of(before, i, after);
    if (partner == nullptr) return before[i].buffer + " is no longer an output";
    if (std::string change = change_in(before[i], *partner); !change.empty()) return change;
  }
  return "";
}

bool may_hide_dropped_work(const OutputSummaries& before, const OutputSummaries& after) {
  bool has_overlap = before.empty() || after.empty();  // then nothing was sampled that is known of
  for (size_t i = 0; i < before.size(); ++i) {
    const OutputSummary* partner = partner_of(before, i, after);
    if (partner == nullptr) continue;
    if (partner->written_share && *partner->written_share < 0.9 * before[i].written_share.value_or(0))
      return true;
    has_overlap |= overlap(before[i], *partner);
  }
  return !has_overlap;
}

}  // namespace gpumem

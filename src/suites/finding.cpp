#include "suites/finding.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "util/text.hpp"

namespace gpumem {

const Row* timed(Rows point, const std::string& variant) {
  const auto row = std::ranges::find(point, variant, &Row::variant);
  return row != point.end() && row->status == Status::ok && row->time_us ? &*row : nullptr;
}

const Row* fastest(Rows point) {
  const Row* best = nullptr;
  for (const Row& row : point) {
    if (row.speedup && !row.baseline && (best == nullptr || row.speedup->value > best->speedup->value))
      best = &row;
  }
  return best;
}

Rows largest_point(Rows rows) {
  Rows largest;
  double most = 0;
  for (const Rows point : by_point(rows)) {
    for (const Row& row : point) {
      if (!row.time_us) continue;
      const double work = row.figures["bytes"] ? *row.figures["bytes"]
                                               : row.figures["tflop_per_s"].value_or(0) * row.time_us->value;
      if (!largest.empty() && work <= most) continue;
      largest = point;
      most = work;
    }
  }
  return largest;
}

const Row* winner_of(Rows point, const std::string& except) {
  const Row* best = nullptr;
  for (const Row& row : point) {
    if (row.variant == except || timed(point, row.variant) == nullptr) continue;
    if (best == nullptr || row.time_us->value < best->time_us->value) best = &row;
  }
  return best;
}

std::string compare(Rows point, const std::string& variant, const std::string& other) {
  const Row* first = timed(point, variant);
  const Row* second = timed(point, other);
  if (first == nullptr || second == nullptr) return "";
  const Estimate speedup = ratio_of(*second->time_us, *first->time_us);
  switch (change_of(speedup)) {
    case Change::faster: return fmt::format("{} is {:.2f}x as fast as {}", variant, speedup.value, other);
    case Change::slower:
      return fmt::format("{} takes {:.2f}x as long as {}", variant, 1 / speedup.value, other);
    default: return fmt::format("{} is no different from {}", variant, other);
  }
}

std::string share_of(Rows rows, const std::string& variant, const std::string& ceiling) {
  std::vector<double> shares;
  for (const Rows point : by_point(rows)) {
    const Row* row = timed(point, variant);
    const Row* top = timed(point, ceiling);
    if (row != nullptr && top != nullptr) shares.push_back(top->time_us->value / row->time_us->value);
  }
  if (shares.empty()) return "";
  const auto shown = [multiples = std::ranges::max(shares) >= 1.5](double share) {
    return multiples ? fmt::format("{:.2f}x", share) : fmt::format("{:.1f}%", 100 * share);
  };
  const std::string least = shown(std::ranges::min(shares));
  const std::string most = shown(std::ranges::max(shares));
  return fmt::format("{} reaches {} of the speed of {}", variant,
                     least == most ? most : least + " to " + most, ceiling);
}

std::string sentence(const std::string& opening, std::vector<std::string> clauses) {
  std::erase(clauses, "");
  return clauses.empty() ? "" : opening + join(clauses, "; ") + ". ";
}

std::string sentence_at(Rows point, std::vector<std::string> clauses) {
  if (point.empty()) return "";
  return sentence(point[0].params.empty() ? "Here, " : "At " + format_params(point[0].params) + ", ",
                  std::move(clauses));
}

std::string fastest_finding(Rows rows) {
  const Rows point = largest_point(rows);
  const Row* best = fastest(point);
  return best == nullptr ? "" : sentence_at(point, {compare(point, best->variant, point[0].variant)});
}

}  // namespace gpumem

#include "suites/adjacent_finding.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "util/text.hpp"

namespace gpumem {
namespace {

using ByRadius = std::map<int, Rows>;

// "shared beats plain from radius 8 on (1.31x at 32)"
std::string staging_clause(const ByRadius& points) {
  int wins_from = 0, widest = 0;
  double speedup = 0;
  for (const auto& [radius, point] : points) {
    const Row* shared = timed(point, "shared");
    if (shared == nullptr || !shared->speedup) continue;
    widest = radius;
    speedup = shared->speedup->value;
    wins_from = change_of(*shared->speedup) != Change::faster ? 0 : wins_from > 0 ? wins_from : radius;
  }
  if (widest == 0) return "";
  return wins_from == 0 ? fmt::format("shared does not beat plain at radius {} ({:.2f}x)", widest, speedup)
                        : fmt::format("shared beats plain from radius {} on ({:.2f}x at {})", wins_from,
                                      speedup, widest);
}

// "vector is fastest, then shared from radius 64"
std::string winners_clause(const ByRadius& points) {
  std::string text, last;
  for (const auto& [radius, point] : points) {
    const Row* winner = winner_of(point, "memcpy");
    if (winner == nullptr || winner->variant == last) continue;
    text += text.empty() ? winner->variant + " is fastest"
                         : fmt::format(", then {} from radius {}", winner->variant, radius);
    last = winner->variant;
  }
  return text;
}

// A sentence for each sweep of the radius.
std::string window_sentences(Rows rows) {
  std::map<std::string, ByRadius> sweeps;
  for (const Rows point : by_point(rows)) {
    const Params& params = point[0].params;
    if (params.at("pattern") != "window") continue;
    const std::string opening = fmt::format("For {} of {} from {}, ", params.at("size"), params.at("dtype"),
                                            params.at("from") == "l2" ? "L2" : "DRAM");
    sweeps[opening][std::stoi(params.at("radius"))] = point;
  }
  std::string text;
  for (const auto& [opening, points] : sweeps) {
    const auto& [radius, nearest] = *points.begin();
    const Row* best = winner_of(nearest, "memcpy");
    const std::string share =
        best == nullptr || best->params.at("from") == "l2" ? "" : share_of(nearest, best->variant, "memcpy");
    text += sentence(opening, {staging_clause(points), winners_clause(points),
                               share.empty() ? "" : fmt::format("at radius {}, {}", radius, share)});
  }
  return text;
}

Rows first_point(Rows rows, const std::string& pattern) {
  for (const Rows point : by_point(rows)) {
    if (point[0].params.at("pattern") == pattern) return point;
  }
  return {};
}

// If a line on its way were fetched again, two loads would take twice as long as one. Sixteen take longer in
// any case, since a hit takes time too.
std::string line_sentence(Rows point) {
  const Row* one = timed(point, "one_load");
  if (one == nullptr) return "";
  std::vector<std::string> clauses;
  const auto multiple = [&](const Row* row) { return row->time_us->value / one->time_us->value; };
  if (const Row* two = timed(point, "two_loads")) {
    clauses.push_back(fmt::format("2 take {:.2f}x as long{}", multiple(two),
                                  multiple(two) < 1.5 ? ", so they share one fetch" : ""));
  }
  if (const Row* sixteen = timed(point, "sixteen_loads")) {
    clauses.push_back(fmt::format("16 take {:.2f}x", multiple(sixteen)));
    if (const auto sectors = sixteen->figures["l2_read_sectors"]) {
      clauses.back() += fmt::format(" and fetch it {:.2f} times by the counters",
                                    32.0 * *sectors / *sixteen->figures["bytes"]);
    }
  }
  if (const Row* uncached = timed(point, "sixteen_from_l2"))
    clauses.push_back(fmt::format("16 that each go to L2 take {:.2f}x", multiple(uncached)));
  return sentence("Against one load from a line, ", clauses);
}

// "Latency of plain / ldg / texture: 38 / 38 / 85 cycles at 4 bytes; ..."
std::string paths_sentence(Rows point, const std::string& what, MetricId figure, const char* unit) {
  std::vector<std::string> clauses;
  for (const int width : {4, 16}) {
    std::vector<std::string> figures;
    for (const char* path : {"plain", "ldg", "texture"}) {
      if (const Row* row = timed(point, fmt::format("{}_{}", path, width)))
        figures.push_back(fmt::format("{:.0f}", (row->figures[figure]).value()));
    }
    if (figures.size() == 3)
      clauses.push_back(fmt::format("{} {} for {} bytes", join(figures, " / "), unit, width));
  }
  return sentence(what + " of plain / ldg / texture: ", clauses);
}

}  // namespace

std::string adjacent_finding(Rows rows) {
  return window_sentences(rows) + line_sentence(first_point(rows, "line")) +
         paths_sentence(first_point(rows, "latency"), "Latency", "cycles", "cycles") +
         paths_sentence(first_point(rows, "throughput"), "Throughput", "gb_per_s", "GB/s");
}

}  // namespace gpumem

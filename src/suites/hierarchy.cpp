#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "suites/catalog.hpp"
#include "suites/finding.hpp"
#include "suites/probes.hpp"
#include "util/units.hpp"

namespace gpumem {
namespace {

// A plateau gets a level's name if it has a size that this level serves on every supported card.
constexpr uint64_t kSureOfL1 = 32 * kKiB;
constexpr uint64_t kSureOfL2 = kMiB;
constexpr uint64_t kSureOfDram = 256 * kMiB;

constexpr double kFlat = 0.15;  // how far a plateau's figures may be from the one at that size

// One size that is sure to show each level, and a few that look for the ends of L1 and L2.
std::vector<std::string> default_sizes(const Target& target) {
  if (target.traced) return {"4KiB", "64KiB"};
  const uint64_t l2 = std::bit_floor(std::max(target.device.l2_bytes, 4 * kMiB));
  return {"16KiB",
          "128KiB",
          format_bytes(kSureOfL2),
          format_bytes(l2 / 2),
          format_bytes(l2),
          format_bytes(std::max(target.streaming_bytes(), kSureOfDram))};
}

void build(Experiment& experiment, const Target& target) {
  using enum Path::Kind;
  const uint64_t size = parse_bytes(experiment.params.at("size"));
  Chases chases(experiment, size, parse_bytes(experiment.params.at("stride")));
  Sweeps sweeps(experiment, target, size);
  chases.add("chase", {plain});
  // An array that no L1 can hold is read past it, so that L1 serves no part of it.
  sweeps.read("read", {size > kLargestL1 ? uncached : plain, 16});
  sweeps.write("write", plain);
  if (size > target.device.shared_bytes_per_block) return;
  chases.add("shared_chase", {shared});
  sweeps.read("shared_read", {shared, 16});
  sweeps.write("shared_write", shared);
}

using Curve = std::span<const Row* const>;

uint64_t size_at(const Row* row) { return parse_bytes(row->params.at("size")); }
double figure_of(const Row* row) {
  return row->figures["cycles"] ? *row->figures["cycles"] : *row->figures["gb_per_s"];
}

Params apart_from_size(const Row& row) {
  Params params = row.params;
  params.erase("size");
  return params;
}

// The variant's measured rows by size. Of any other parameter that varies, the first value counts.
std::vector<const Row*> curve_of(Rows rows, const std::string& variant) {
  std::vector<const Row*> curve;
  for (const Row& row : rows) {
    if (row.variant != variant || row.status != Status::ok ||
        !(row.figures["latency_ns"] || row.figures["gb_per_s"]))
      continue;
    if (curve.empty() || apart_from_size(row) == apart_from_size(*curve[0])) curve.push_back(&row);
  }
  std::ranges::sort(curve, {}, size_at);
  return curve;
}

// The flat stretch round the last row whose size is from `least` to `most`; empty if there is no such row.
Curve plateau(Curve curve, uint64_t least = 0, uint64_t most = kLargestSize) {
  const auto end = std::ranges::upper_bound(curve, most, {}, size_at);
  if (end == curve.begin() || size_at(end[-1]) < least) return {};
  const auto is_off = [&](const Row* row) {
    return std::abs(figure_of(row) / figure_of(end[-1]) - 1) > kFlat;
  };
  return {std::find_if(std::reverse_iterator(end), curve.rend(), is_off).base(),
          std::find_if(end, curve.end(), is_off)};
}

// "L2 284 cycles or 144 ns (1 MiB to 16 MiB)", with the median figure.
std::string describe(const std::string& name, Curve flat) {
  if (flat.empty()) return "";
  std::vector<const Row*> by_figure(flat.begin(), flat.end());
  std::ranges::sort(by_figure, {}, figure_of);
  const Row& median = *by_figure[flat.size() / 2];
  return fmt::format("{} {} ({}{})", name,
                     median.figures["latency_ns"]
                         ? fmt::format("{:.0f} cycles or {:.0f} ns", *median.figures["cycles"],
                                       *median.figures["latency_ns"])
                         : fmt::format("{:.0f} GB/s", *median.figures["gb_per_s"]),
                     flat.size() > 1 ? describe_bytes(size_at(flat.front())) + " to " : "",
                     describe_bytes(size_at(flat.back())));
}

// Latency says how far L2 reaches, and bandwidth is taken at that end. Many SMs ask for each line of a
// smaller array at the same time, and are served faster or slower than L2 serves different lines.
Curve l2_plateau(Rows rows, Curve curve) {
  const std::vector<const Row*> latencies = curve_of(rows, "chase");
  const Curve extent = plateau(latencies, 2 * kLargestL1, kSureOfL2);
  if (extent.empty()) return {};
  return plateau(curve, size_at(extent.front()), size_at(extent.back()));
}

std::string plateaus(Rows rows, const std::string& opening, const std::string& variant) {
  const std::vector<const Row*> curve = curve_of(rows, variant);
  const Curve l1 = variant == "write" ? Curve{} : plateau(curve, 0, kSureOfL1);  // it passes stores on
  const Curve l2 = l2_plateau(rows, curve);
  const Curve dram = plateau(curve, kSureOfDram);
  const bool has_gap = variant == "chase" && !l2.empty() && !dram.empty() && l2.end() < dram.begin();
  return sentence(opening, {describe("shared", plateau(curve_of(rows, "shared_" + variant))),
                            describe("L1", l1), describe("L2", l2),
                            has_gap ? describe("between L2 and DRAM", plateau({l2.end(), dram.begin()})) : "",
                            describe("DRAM", dram)});
}

std::string finding(Rows rows) {
  return plateaus(rows, "Latency: ", "chase") + plateaus(rows, "Reads: ", "read") +
         plateaus(rows, "Writes: ", "write");
}

}  // namespace

Suite hierarchy_suite() {
  return {
      .name = "hierarchy",
      .question = "What are this card's shared memory, L1, L2 and DRAM worth?",
      .parameters = {{"stride", "of a chase: the least bytes from one hop to the next", canonical_size,
                      always({"4KiB"})},
                     blocks_parameter(),
                     rounds_parameter(),
                     {"size", "the working set", canonical_working_set, default_sizes}},
      .variants = {{"chase", "latency: one thread follows links through global memory"},
                   {"read", "bandwidth: every SM loads the working set, 16 bytes a lane"},
                   {"write", "bandwidth: every SM stores to it"},
                   {"shared_chase", "latency: the chase in shared memory, at sizes that fit there"},
                   {"shared_read", "bandwidth: every SM loads a copy in its shared memory"},
                   {"shared_write", "bandwidth: every SM stores to that copy"}},
      .build = build,
      .finding = finding,
  };
}

}  // namespace gpumem

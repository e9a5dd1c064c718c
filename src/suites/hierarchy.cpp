#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "core/units.hpp"
#include "suites/catalog.hpp"
#include "suites/finding.hpp"
#include "suites/probes.hpp"

namespace gpumem {
namespace {

// Working sets from `least` to `most` bytes are served by this level on every supported card.
struct Level {
  const char* name;
  uint64_t least, most;
};

constexpr Level kShared{"shared", 0, kLargestSize};
constexpr Level kL1{"L1", 0, 32 * kKiB};
constexpr Level kL2{"L2", 512 * kKiB, kMiB};
constexpr Level kDram{"DRAM", 256 * kMiB, kLargestSize};

constexpr double kFlat = 0.15;  // how far a plateau's figures may be from its first

// One size that is sure to show each level, and a few that look for the ends of L1 and L2.
std::vector<std::string> default_sizes(const Target& target) {
  if (target.traced) return {"4KiB", "64KiB"};
  const uint64_t l2 = std::bit_floor(std::max(target.device.l2_bytes, 4 * kMiB));
  return {"16KiB",
          "128KiB",
          format_bytes(kL2.most),
          format_bytes(l2 / 2),
          format_bytes(l2),
          format_bytes(std::max(target.streaming_bytes(), kDram.least))};
}

void build(Experiment& experiment, const Target& target) {
  using enum Path::Kind;
  const uint64_t size = parse_bytes(experiment.params.at("size"));
  const bool fits_in_shared = size <= target.device.shared_bytes_per_block;
  if (experiment.params.at("measure") == "latency") {
    experiment.params.erase("blocks");
    Chases chases(experiment, size, parse_bytes(experiment.params.at("stride")));
    chases.add("chase", {plain});
    if (fits_in_shared) chases.add("shared_chase", {shared});
    return;
  }
  experiment.params.erase("stride");
  Sweeps sweeps(experiment, target, size);
  sweeps.read("read", {plain, 16});
  sweeps.write("write", plain);
  if (!fits_in_shared) return;
  sweeps.read("shared_read", {shared, 16});
  sweeps.write("shared_write", shared);
}

uint64_t size_at(const Row* row) { return parse_bytes(row->params.at("size")); }
double figure_of(const Row* row) { return row->cycles ? *row->cycles : *row->gb_per_s; }

Params apart_from_size(const Row& row) {
  Params params = row.params;
  params.erase("size");
  return params;
}

// The variant's measured rows by size. Of any other parameter that varies, the first value counts.
std::vector<const Row*> curve_of(Rows rows, const std::string& variant) {
  std::vector<const Row*> curve;
  for (const Row& row : rows) {
    if (row.variant != variant || row.status != Status::ok || !(row.latency_ns || row.gb_per_s)) continue;
    if (curve.empty() || apart_from_size(row) == apart_from_size(*curve[0])) curve.push_back(&row);
  }
  std::ranges::sort(curve, {}, size_at);
  return curve;
}

// "L2 262 cycles or 132 ns (1 MiB to 16 MiB)": the flat stretch round a size that is sure to show the level,
// and the figure at its middle.
std::string plateau(Rows rows, const std::string& variant, const Level& level) {
  const std::vector<const Row*> curve = curve_of(rows, variant);
  const auto anchor = std::ranges::find_if(
      curve, [&](const Row* row) { return size_at(row) >= level.least && size_at(row) <= level.most; });
  if (anchor == curve.end()) return "";
  const auto is_off = [&](const Row* row) {
    return std::abs(figure_of(row) / figure_of(*anchor) - 1) > kFlat;
  };
  const auto first = std::find_if(std::reverse_iterator(anchor), curve.rend(), is_off).base();
  const auto last = std::find_if(anchor, curve.end(), is_off) - 1;

  const Row* middle = first[(last - first) / 2];
  const std::string figure =
      middle->latency_ns ? fmt::format("{:.0f} cycles or {:.0f} ns", *middle->cycles, *middle->latency_ns)
                         : fmt::format("{:.0f} GB/s", *middle->gb_per_s);
  return fmt::format("{} {} ({}{})", level.name, figure,
                     first == last ? "" : describe_bytes(size_at(*first)) + " to ",
                     describe_bytes(size_at(*last)));
}

std::string finding(Rows rows) {
  const auto levels = [&](const std::string& opening, const std::string& variant) {
    return sentence(opening, {plateau(rows, "shared_" + variant, kShared),
                              variant == "write" ? "" : plateau(rows, variant, kL1),  // it passes stores on
                              plateau(rows, variant, kL2), plateau(rows, variant, kDram)});
  };
  return levels("Latency: ", "chase") + levels("Reads: ", "read") + levels("Writes: ", "write");
}

}  // namespace

Suite hierarchy_suite() {
  return {
      .name = "hierarchy",
      .question = "What are this card's shared memory, L1, L2 and DRAM worth?",
      .parameters = {{"measure", "latency or bandwidth", one_of("measure", {"latency", "bandwidth"}),
                      always({"latency", "bandwidth"})},
                     {"stride", "of latency: the least bytes from one hop to the next", canonical_size,
                      always({"4KiB"})},
                     blocks_parameter(),
                     rounds_parameter(),
                     {"size", "the working set", canonical_working_set, default_sizes}},
      .variants = {{"chase", "latency: one thread follows links through global memory"},
                   {"shared_chase", "latency: the same in shared memory, at sizes that fit there"},
                   {"read", "bandwidth: every SM loads the working set, 16 bytes a lane"},
                   {"write", "bandwidth: every SM stores to it"},
                   {"shared_read",
                    "bandwidth: every SM loads a copy in its shared memory, at sizes that fit"},
                   {"shared_write", "bandwidth: every SM stores to that copy"}},
      .build = build,
      .finding = finding,
  };
}

}  // namespace gpumem

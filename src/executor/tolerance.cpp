#include "executor/tolerance.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "util/units.hpp"

namespace gpumem {
namespace {

// A population ends where the next six octaves hold a sixteenth of its elements or fewer. In the lower tail
// of an ordinary one they hold 63 times as many, and a tail of k elements lies an octave apart once in 2^k
// times.
constexpr uint64_t kValleyOctaves = 6;
constexpr uint64_t kValleyShare = 16;
constexpr uint64_t kUnlikelyBits = 14;

// It also ends before a cliff: empty octaves and then a crowded bin, as below a mask. No tail begins so.
constexpr uint32_t kCliffOctaves = 3;
constexpr uint64_t kCliffElements = 16;

constexpr double kWidestScale = 4;  // times the magnitude that two thirds of a population stay below

// The bins from `first` up to `end`.
struct Population {
  uint32_t first = 0, end = 0;
  double scale = 0;
};

double start_of(uint32_t bin) { return same_bits<double>(uint64_t{bin} << 50); }
double middle_of(uint32_t bin) { return same_bits<double>((2 * uint64_t{bin} + 1) << 49); }

uint64_t count_in(const Histogram& bins, uint32_t first, uint32_t end) {
  return std::accumulate(bins.begin() + first, bins.begin() + end, uint64_t{0});
}

// As if there were `elements` in all, and the others were zero.
double root_mean_square(const Histogram& bins, uint32_t first, uint32_t end, uint64_t elements) {
  double root = 0;
  for (uint32_t bin = first; bin < end; ++bin) {
    if (bins[bin] > 0)
      root = std::hypot(
          root, middle_of(bin) * std::sqrt(static_cast<double>(bins[bin]) / static_cast<double>(elements)));
  }
  return root;
}

double scale_of(const Histogram& bins, uint32_t first, uint32_t end) {
  const uint64_t elements = count_in(bins, first, end);
  uint32_t typical = first;
  for (uint64_t below = bins[first]; 3 * below < 2 * elements;) below += bins[++typical];
  return std::min(root_mean_square(bins, first, end, elements), kWidestScale * middle_of(typical));
}

// The end of the population whose largest elements so far, of `below` in all, are in `bin`. Zero if it goes
// on.
uint32_t end_after(const Histogram& bins, uint32_t bin, uint64_t below) {
  uint32_t next = bin + 1;
  while (next < kInfinityBin && bins[next] == 0) ++next;
  if (next > bin + kCliffOctaves * kBinsPerOctave && bins[next] >= kCliffElements) return next;
  const uint64_t octaves = std::max(kValleyOctaves, divide_up(kUnlikelyBits, below));
  const uint32_t end = std::min<uint64_t>(bin + 1 + octaves * kBinsPerOctave, kInfinityBin);
  return kValleyShare * count_in(bins, bin + 1, end) > below ? 0 : end;
}

// The smallest first. Zeros, infinities and NaNs belong to none.
std::vector<Population> populations_of(const Histogram& bins) {
  std::vector<Population> populations;
  uint32_t first = 1;
  uint64_t below = 0;
  for (uint32_t bin = first; bin < kInfinityBin; ++bin) {
    if (bins[bin] == 0) continue;
    below += bins[bin];
    const uint32_t end = end_after(bins, bin, below);
    if (end == 0) continue;
    populations.push_back({first, end, scale_of(bins, first, end)});
    first = end;
    bin = end - 1;
    below = 0;
  }
  return populations;
}

double smallest_normal(DType type) {
  if (type == DType::e4m3) return 0x1p-6;
  return type == DType::f16 || type == DType::e5m2 ? 0x1p-14 : type == DType::f64 ? 0x1p-1022 : 0x1p-126;
}

}  // namespace

Tolerance tolerance_for(DType type, const Histogram& magnitudes) {
  const std::vector<Population> populations = populations_of(magnitudes);
  const double of_all = root_mean_square(magnitudes, 1, kInfinityBin, count_in(magnitudes, 0, kBins));
  Tolerance tolerance{type};
  for (size_t i = 0; i < std::min<size_t>(populations.size(), Tolerance::kTiers); ++i)
    tolerance.tiers[i] = {start_of(populations[i].first),
                          std::min(std::max(populations[i].scale, smallest_normal(type)), of_all)};
  return tolerance;
}

}  // namespace gpumem

#pragma once

// What is worked out from each element's value: whether it is near another, how large it is, and its part in
// a digest. Like elements.hpp, this runs on the GPU and on the CPU.

#include "experiment/elements.hpp"

namespace gpumem {

GPUMEM_ANYWHERE double magnitude_of(double value) {
  return same_bits<double>(same_bits<uint64_t>(value) << 1 >> 1);
}
GPUMEM_ANYWHERE bool is_nan(double value) { return same_bits<uint64_t>(value) << 1 > 0xFFE0ULL << 48; }

// Two floats match if they differ by at most absolute + relative * max(|expected|, scale). The scale stands
// in for the terms that cancelled in an element near zero. tolerance.hpp explains the tiers.
struct Tolerance {
  static constexpr int kTiers = 4;
  struct Tier {
    double from = 0;  // the least magnitude that it applies to; zero in a tier that is not used
    double scale = 0;
  };

  DType type = DType::f32;
  double relative = 0;
  double absolute = 0;
  Tier tiers[kTiers];
};

// The byte offset of element `index` if it is further from the expected one than allowed, or kNowhere.
GPUMEM_ANYWHERE uint64_t distant_element(Region actual, Region expected, const Tolerance& tolerance,
                                         uint64_t index) {
  const double a = element_at(tolerance.type, actual, index);
  const double b = element_at(tolerance.type, expected, index);
  const double size = magnitude_of(b);
  double scale = tolerance.tiers[0].scale;
  for (const Tolerance::Tier& tier : tolerance.tiers)
    scale = tier.from > 0 && size >= tier.from ? tier.scale : scale;
  const double allowed = tolerance.absolute + tolerance.relative * (size > scale ? size : scale);
  const bool close = size <= 1.7e308 && magnitude_of(a - b) <= allowed;
  return a == b || (is_nan(a) && is_nan(b)) || close ? kNowhere : index * size_of(tolerance.type);
}

// A histogram of magnitudes has four bins for each power of two. The first bin holds the zeros.
constexpr uint32_t kBinsPerOctave = 4;
constexpr uint32_t kBins = 2048 * kBinsPerOctave;
constexpr uint32_t kInfinityBin = kBins - kBinsPerOctave;
constexpr uint32_t kNanBin = kBins - 1;

GPUMEM_ANYWHERE uint32_t bin_of(double value) {
  return is_nan(value) ? kNanBin : static_cast<uint32_t>(same_bits<uint64_t>(value) << 1 >> 51);
}

// Sums over an array that tell whether another array is the same, or nearly so.
struct Digest {
  static constexpr int kSums = 4;  // of magnitudes, and three times of values with random signs

  uint64_t hash = 0;
  double sums[2 * kSums] = {};  // on the scale that is given, and then on twice that
};

// Linear up to `scale` and about logarithmic beyond, so that a relative error moves every level alike, and a
// huge element does not drown the others.
GPUMEM_ANYWHERE double level_of(double value, double scale) {
  if (is_nan(value)) return 4096;
  return static_cast<double>(same_bits<uint64_t>(magnitude_of(value) + scale) - same_bits<uint64_t>(scale)) *
         0x1p-52;
}

GPUMEM_ANYWHERE void add_element(Digest& digest, DType type, Region array, uint64_t index, double scale) {
  const uint64_t noise = hash(0, index);
  digest.hash += hash(noise, element_bits(type, array, index));
  if (!is_float(type)) return;
  const double value = element_at(type, array, index);
  const uint64_t signs = value < 0 ? ~noise : noise;
  for (int doubled = 0; doubled < 2; ++doubled) {
    const double level = level_of(value, scale * (1 + doubled));
    for (int i = 0; i < Digest::kSums; ++i)
      digest.sums[doubled * Digest::kSums + i] += i > 0 && (signs >> i & 1) != 0 ? -level : level;
  }
}

}  // namespace gpumem

#include "util/statistics.hpp"

#include <gtest/gtest.h>

namespace gpumem {
namespace {

// The ranks are the last at which the binomial tail is within 2.5%.
TEST(Statistics, TheMediansIntervalHasTheRightRanks) {
  for (const auto& [count, rank] :
       {std::pair{6, 1}, {8, 1}, {9, 2}, {12, 3}, {20, 6}, {100, 40}, {2000, 956}}) {
    std::vector<double> samples;
    for (int i = count; i >= 1; --i) samples.push_back(i);
    const Estimate median = median_of(samples);
    EXPECT_EQ(median.value, (count + 1) / 2.0);
    EXPECT_EQ(median.low, rank) << count;
    EXPECT_EQ(median.high, count + 1 - rank);
  }
}

TEST(Statistics, ADifferenceMustClearItsIntervalAndTheResolution) {
  EXPECT_EQ(change_of(ratio_of({110, 109, 111}, {100, 99, 101})), Change::faster);
  EXPECT_EQ(change_of(ratio_of({110, 100, 120}, {100, 99, 101})), Change::none);
  EXPECT_EQ(change_of(ratio_of({100.5, 100.5, 100.5}, {100, 100, 100})), Change::none);
  EXPECT_EQ(change_of(ratio_of({98, 98, 98}, {100, 100, 100})), Change::slower);
}

}  // namespace
}  // namespace gpumem

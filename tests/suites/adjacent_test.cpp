#include <gmock/gmock.h>

#include <numeric>

#include "hierarchy/routes.hpp"
#include "support/catalog.hpp"
#include "support/planning.hpp"
#include "support/results.hpp"
#include "util/error.hpp"

namespace gpumem::testing {
namespace {

using ::testing::HasSubstr;

template <class T>
void expect_window_sums(const std::string& dtype) {
  for (const Experiment& experiment : traced_plan(
           "adjacent", {"pattern=window", "from=dram", "dtype=" + dtype, "size=2408", "radius=1,37"})) {
    const AfterLaunch run(experiment, experiment.variants[0].reference.value());
    const std::vector<T> in = run.buffer<T>(1);
    const int radius = std::stoi(experiment.params.at("radius"));
    std::vector<T> expected(2408 / sizeof(T));
    for (size_t i = 0; i < expected.size(); ++i)
      expected[i] = std::accumulate(&in[i + 1], &in.at(i + radius) + 1, in[i]);
    EXPECT_EQ(run.buffer<T>(0), expected) << radius;
  }
}

TEST(Adjacent, TheReferenceAddsEachWindowFromLeftToRight) {
  expect_window_sums<float>("f32");
  expect_window_sums<double>("f64");
}

TEST(Adjacent, TheReferenceOfSixteenLoadsTakesTwoWholeSectors) {
  const Experiment experiment = traced_plan("adjacent", {"pattern=line", "size=8KiB"}).at(0);
  const AfterLaunch run(experiment, variant_of(experiment, "sixteen_loads").reference.value());
  const std::vector<uint32_t> data = run.buffer<uint32_t>(1);
  std::vector<uint32_t> expected(data.size());  // there are as many threads as words
  for (size_t thread = 0; thread < expected.size(); ++thread) {
    for (size_t step = 0; step < run.argument<hierarchy::Sweep>(2).steps; ++step) {
      const uint32_t* half_line = &data[(thread + step * hierarchy::kThreads) % data.size() / 16 * 16];
      expected[thread] += std::reduce(half_line, half_line + 16);
    }
  }
  EXPECT_EQ(run.buffer<uint32_t>(0), expected);
}

TEST(Adjacent, NarrowLoadsReadWhatAWarpsWideLoadsDo) {
  const Experiment experiment = traced_plan("adjacent", {"pattern=throughput", "size=20011"}).at(0);
  const auto warp_sums = [&](const char* variant) {
    const auto sums =
        AfterLaunch(experiment, variant_of(experiment, variant).reference.value()).buffer<uint32_t>(0);
    std::vector<uint32_t> by_warp(sums.size() / 32);
    for (size_t thread = 0; thread < sums.size(); ++thread) by_warp[thread / 32] += sums[thread];
    return by_warp;
  };
  EXPECT_EQ(warp_sums("plain_4"), warp_sums("plain_16"));
}

TEST(Adjacent, StagingLoadsEachElementOnceAndTexturesCountApart) {
  const Report report = results_of({"trace", "--suite", "adjacent", "--set", "pattern=window", "--set",
                                    "from=dram", "--set", "size=4KiB", "--set", "radius=32"});
  const auto sectors = [&](const char* variant) {
    return report.row(variant).figures["global_load_sectors"];
  };
  EXPECT_EQ(sectors("plain"), 32U * (5 * 4 + 28 * 5));  // of a warp's 33 requests, 5 start on a sector
  EXPECT_EQ(sectors("texture"), 0);
  EXPECT_EQ(report.row("texture").figures["texture_sectors"],
            32U * (5 * 4 + 28 * 8));  // each 8 lanes pay for their own
  EXPECT_EQ(sectors("shared"), 4U * (256 + 32) / 8);
  EXPECT_EQ(sectors("warp_shared"), 32U * (32 + 32) / 8);
  EXPECT_EQ(sectors("shuffle"), sectors("warp_shared"));
}

TEST(Adjacent, OnlyDataFromL2StaysCachedAndItMustFit) {
  const std::vector<Experiment> plan = card_plan(small_turing(), "adjacent", {"pattern=window", "radius=1"});
  ASSERT_EQ(plan.size(), 2U);
  EXPECT_EQ(plan[0].params.at("size"), "64MiB");
  EXPECT_FALSE(plan[0].variants[0].stays_cached);
  EXPECT_EQ(plan[1].params.at("size"), "1MiB");
  EXPECT_TRUE(plan[1].variants[0].stays_cached);
  EXPECT_THAT(card_plan(small_turing(), "adjacent", {"from=l2", "size=8MiB"})[0].variants[0].unavailable,
              HasSubstr("of L2, and this card has 4 MiB"));
  EXPECT_THROW(card_plan(small_turing(), "adjacent", {"pattern=line", "size=100"}), InputError);
}

std::string window_finding(const std::string& radii) {
  return scripted_finding("adjacent", {"pattern=window", "from=dram", "radius=" + radii}, [](Row& row) {
    const int radius = std::stoi(row.params.at("radius"));
    if (row.variant == "shared") row.time_us = exactly(radius < 8 ? 125 : 640.0 / radius);
    if (row.variant == "vector") row.time_us = exactly(50);
    if (row.variant == "memcpy") row.time_us = exactly(48);
  });
}

TEST(Adjacent, TheFindingSaysWhereTheWinnerChanges) {
  EXPECT_EQ(
      window_finding("32,1,8,4"),
      "For 256MiB of f32 from DRAM, shared beats plain from radius 8 on (5.00x at 32); vector is fastest, "
      "then shared from radius 32; at radius 1, vector reaches 96.0% of the speed of memcpy. ");
  EXPECT_THAT(window_finding("1,4"), HasSubstr("shared does not beat plain at radius 4 (0.80x)"));
}

TEST(Adjacent, TheFindingCountsFetchesOnlyFromCounters) {
  const auto finding = [](bool counted) {
    return scripted_finding("adjacent", {"pattern=line"}, [&](Row& row) {
      if (row.variant == "sixteen_loads") row.time_us = exactly(300);
      if (row.variant == "sixteen_from_l2") row.time_us = exactly(1500);
      if (counted) row.figures["l2_read_sectors"] = *row.figures["bytes"] / 32 * 2;
    });
  };
  EXPECT_EQ(finding(false),
            "Against one load from a line, 2 take 1.00x as long, so they share one fetch; 16 take 3.00x; 16 "
            "that each go to L2 take "
            "15.00x. ");
  EXPECT_THAT(finding(true), HasSubstr("16 take 3.00x and fetch it 2.00 times by the counters"));
}

TEST(Adjacent, TheFindingListsThePathsThatAllRan) {
  EXPECT_EQ(scripted_finding("adjacent", {"pattern=latency"},
                             [](Row& row) {
                               row.figures["cycles"] = row.variant == "texture_4" ? 90 : 40;
                               if (row.variant == "ldg_16") row.status = Status::wrong;
                             }),
            "Latency of plain / ldg / texture: 40 / 40 / 90 cycles for 4 bytes. ");
  EXPECT_EQ(scripted_finding("adjacent", {}, [](Row& row) { row.time_us.reset(); }), "");
}

}  // namespace
}  // namespace gpumem::testing

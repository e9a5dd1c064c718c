#include <gmock/gmock.h>

#include <numeric>
#include <set>

#include "hierarchy/routes.hpp"
#include "support/catalog.hpp"
#include "support/planning.hpp"

namespace gpumem::testing {
namespace {

using hierarchy::kThreads;

TEST(Hierarchy, TheChaseVisitsEveryLineOnceALap) {
  for (const Experiment& experiment :
       traced_plan("hierarchy", {"size=512,4KiB,150KiB", "stride=1,768,4KiB", "rounds=2"})) {
    SCOPED_TRACE(format_params(experiment.params));
    const AfterLaunch run(experiment, experiment.variants[0].reference.value());
    const std::vector<uint32_t> ring = run.buffer<uint32_t>(1);
    const auto route = run.argument<hierarchy::Chase>(2);

    std::set<uint32_t> visited;
    std::vector<uint32_t> expected(kThreads);
    for (uint32_t hop = 0, line = 0; hop < route.lines + route.hops; ++hop) {
      line = ring.at(line * 32);
      if (hop < route.lines) visited.insert(line);
      expected[hop < route.lines ? hop % kThreads : 0] += line;
    }
    EXPECT_EQ(visited.size(), ring.size() / 32);
    EXPECT_EQ(run.buffer<uint32_t>(0), expected);
  }
}

TEST(Hierarchy, TheBlocksTogetherReadTheWholeWorkingSet) {
  const Experiment experiment = traced_plan("hierarchy", {"size=200001"}).at(0);
  const AfterLaunch run(experiment, variant_of(experiment, "read").reference.value());
  const std::vector<uint32_t> data = run.buffer<uint32_t>(1);
  const auto route = run.argument<hierarchy::Sweep>(2);

  std::set<size_t> visited;
  std::vector<uint32_t> expected(2 * kThreads);
  for (size_t thread = 0; thread < expected.size(); ++thread) {
    const size_t start = (thread < kThreads ? 0 : route.elements / 64 * 32) + thread % kThreads;
    for (size_t step = 0; step < route.steps; ++step) {
      const size_t at = *visited.insert((start + step * kThreads) % route.elements).first;
      expected[thread] += std::reduce(&data[4 * at], &data[4 * at] + 4);
    }
  }
  EXPECT_EQ(visited.size(), data.size() / 4);
  EXPECT_EQ(run.buffer<uint32_t>(0), expected);
  EXPECT_EQ(variant_of(experiment, "read").bytes, expected.size() * route.steps * 16);
}

TEST(Hierarchy, TheReferenceOfWritesHashesEachIndex) {
  const Experiment experiment = traced_plan("hierarchy", {"size=5KiB"}).at(0);
  std::vector<uint32_t> expected(5 * kKiB / 4);
  for (uint32_t i = 0; i < expected.size(); ++i) expected[i] = i * 0x9E3779B1U;
  EXPECT_EQ(AfterLaunch(experiment, variant_of(experiment, "write").reference.value()).buffer<uint32_t>(0),
            expected);
}

TEST(Hierarchy, SharedMemoryIsMeasuredWhereItFitsAndOnlyDramStreams) {
  const std::vector<Experiment> plan = card_plan(small_turing(), "hierarchy", {"size=64KiB,128KiB,64MiB"});
  EXPECT_EQ(plan.at(0).variants.size(), 6U);
  EXPECT_EQ(plan.at(1).variants.size(), 3U);
  EXPECT_TRUE(variant_of(plan.at(1), "read").stays_cached);
  EXPECT_FALSE(variant_of(plan.at(2), "read").stays_cached);
}

std::string latency_finding(const std::string& sizes) {
  return scripted_finding("hierarchy", {"size=" + sizes}, [](Row& row) {
    if (!row.variant.ends_with("chase")) return;
    const uint64_t size = parse_bytes(row.params.at("size"));
    row.figures["cycles"] = size <= 128 * kKiB ? 40 : size <= 16 * kMiB ? 260 : size <= 32 * kMiB ? 420 : 700;
    if (row.variant == "shared_chase") row.figures["cycles"] = 30;
    row.figures["latency_ns"] = *row.figures["cycles"] / 2;
  });
}

TEST(Hierarchy, TheFindingNamesThePlateaus) {
  EXPECT_EQ(
      latency_finding("16KiB,128KiB,256KiB,16MiB,1MiB,32MiB,64MiB,256MiB"),
      "Latency: shared 30 cycles or 15 ns (16 KiB to 128 KiB); L1 40 cycles or 20 ns (16 KiB to 128 KiB); "
      "L2 260 cycles or 130 ns (256 KiB to 16 MiB); between L2 and DRAM 420 cycles or 210 ns (32 MiB); DRAM "
      "700 cycles or 350 ns (64 MiB to 256 MiB). ");
}

TEST(Hierarchy, TheFindingGuessesNoLevel) { EXPECT_EQ(latency_finding("32MiB,64MiB"), ""); }

TEST(Hierarchy, BandwidthOfL2IsTakenWhereItsLatencyEnds) {
  const auto finding = [](bool with_latency) {
    return scripted_finding("hierarchy", {"size=16KiB,1MiB,16MiB"}, [&](Row& row) {
      const bool small = row.params.at("size") != "16MiB";
      if (row.variant == "chase" && with_latency)
        row.figures["latency_ns"] = row.figures["cycles"] = row.params.at("size") == "16KiB" ? 40 : 260;
      if (row.variant == "read") row.figures["gb_per_s"] = small ? 30'000 : 8000;
      if (row.variant == "write") row.figures["gb_per_s"] = 4000;
    });
  };
  EXPECT_THAT(finding(true),
              ::testing::EndsWith("L2 8000 GB/s (16 MiB). Writes: L2 4000 GB/s (16 KiB to 16 MiB). "));
  EXPECT_THAT(finding(false), ::testing::Not(::testing::HasSubstr("L2")));
}

}  // namespace
}  // namespace gpumem::testing

#include <numeric>

#include "trace/fixture.hpp"

namespace gpumem::trace {
namespace {

struct TraceCounts : TraceTest {
  TraceCounts() : TraceTest("counts") {}

  uint64_t store_requests(const std::string& kernel) {
    uint64_t requests = 0;
    for (const LineTraffic& line : run(kernel, {1}, {32}, {zeros<float>(64), zeros<float>(64)}).lines) {
      if (line.op == "store") requests += line.requests;
    }
    return requests;
  }

  // The launch, and how often each block ran.
  std::pair<Execution, std::vector<int>> run_blocks(uint64_t blocks) {
    const BufferId visits = zeros<int>(blocks);
    const Execution execution = attempt("uneven_blocks", {blocks}, {32}, {zeros<float>(64), visits});
    return {execution, read<int>(visits)};
  }
};

TEST_F(TraceCounts, TheWorstLineComesFirstAndIsTheUsers) {
  const Traffic traffic = run("strided", {3}, {32}, {zeros<float>(32), zeros<float>(128), 4});
  EXPECT_EQ(traffic.counts["global_load_sectors"], 3U * 16);
  EXPECT_EQ(traffic.counts["global_store_sectors"], 3U * 4);
  EXPECT_EQ(traffic.counts["local_sectors"], 0U);
  ASSERT_EQ(traffic.lines.size(), 2U);
  const LineTraffic& worst = traffic.lines[0];
  EXPECT_EQ(worst.name(), "counts.cu:4");
  EXPECT_EQ(worst.text, "const float value = __ldg(&in[threadIdx.x * stride]);");
  EXPECT_THAT(std::tie(worst.space, worst.op, worst.requests, worst.actual, worst.ideal, worst.worst_excess),
              testing::FieldsAre("global", "load", 3, 3 * 16, 3 * 4, 12));
  EXPECT_TRUE(worst.chain.empty());
}

TEST_F(TraceCounts, BankConflicts) {
  for (const auto& [pitch, wavefronts] : {std::pair(1, 1U), {2, 2}, {32, 32}, {33, 1}}) {
    const Traffic traffic = run("down_a_column", {1}, {32}, {zeros<float>(32), pitch}, 8 * kKiB);
    EXPECT_EQ(traffic.counts["shared_store_wavefronts"], wavefronts);
    EXPECT_EQ(traffic.counts["shared_load_wavefronts"], 1U);
  }
}

TEST_F(TraceCounts, LocalMemoryIsInterleavedByLane) {
  EXPECT_EQ(run("in_local_memory", {1}, {32}, {zeros<float>(32), 5}).counts["local_sectors"], 5U * 4 + 2 * 4);
}

TEST_F(TraceCounts, LoadGivesTheSizesOfMemory) {
  Tracer tracer;
  EXPECT_EQ(tracer.load(Launch{module_, "in_local_memory"})["local_bytes"], 32U);
  EXPECT_EQ(tracer.load(Launch{.module = module_, .kernel = "in_rounds", .shared_bytes = 8})["shared_bytes"],
            136U);
}

TEST_F(TraceCounts, WarpsRejoin) {
  EXPECT_EQ(store_requests("rare_side"), 2U);
  EXPECT_EQ(store_requests("leaves_early"), 2U);
  EXPECT_EQ(store_requests("uneven_loops"), 2U);
}

TEST_F(TraceCounts, LanesThatExitFetchNothingThatOnlyOthersNeed) {
  EXPECT_EQ(
      run("loads_for_nothing", {1}, {32}, {zeros<float>(8), zeros<float>(32)}).counts["global_load_sectors"],
      1U);
}

TEST_F(TraceCounts, AlignmentSurvivesALoop) {
  EXPECT_EQ(run("in_rounds", {1}, {32}, {zeros<float>(32), 4}).counts["shared_load_wavefronts"], 4U * 2 * 2);
}

TEST_F(TraceCounts, NoneUnlessTheyAreNeeded) {
  needs_.counts = false;
  EXPECT_EQ(run("strided", {1}, {32}, {zeros<float>(32), zeros<float>(32), 1}).counts["global_load_sectors"],
            std::nullopt);
}

TEST_F(TraceCounts, AModerateLaunchRunsWhole) {
  const auto [execution, visits] = run_blocks(8000);
  EXPECT_FALSE(execution.sample.has_value());
  EXPECT_THAT(visits, testing::Each(1));
  EXPECT_EQ(execution.traffic.counts["global_store_sectors"], 1000U * 36);
}

TEST_F(TraceCounts, ALargeLaunchIsSampledAndScaled) {
  options_.whole_launch_instructions = 100'000;
  const auto [execution, visits] = run_blocks(80'000);
  EXPECT_TRUE(execution.sample.has_value());
  EXPECT_LT(std::reduce(visits.begin(), visits.end()), 1000);
  EXPECT_EQ(visits.front() + visits.back(), 2);
  EXPECT_EQ(execution.traffic.lines.at(0).requests, 80'000U);
  EXPECT_NEAR(*execution.traffic.counts["global_store_sectors"], 10'000 * 36, 20'000);
  EXPECT_EQ(run_blocks(80'000).second, visits);

  needs_.extent = Needs::Extent::whole;
  EXPECT_THAT(run_blocks(80'000).second, testing::Each(1));
}

TEST_F(TraceCounts, TheUsersLimitOnBlocksAlwaysHolds) {
  needs_.extent = Needs::Extent::whole;
  for (const int most : {1, 2, 3, 7, 99, 100, 101}) {
    options_.blocks = most;
    const auto [execution, visits] = run_blocks(100);
    EXPECT_EQ(std::ranges::count(visits, 1), std::min(most, 100));
    EXPECT_EQ(execution.sample.has_value(), most < 100);
    EXPECT_EQ(execution.traffic.lines.at(0).requests, 100U);
  }
}

}  // namespace
}  // namespace gpumem::trace

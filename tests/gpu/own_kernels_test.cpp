#include "gpu/card.hpp"

namespace gpumem::testing {
namespace {

using ::testing::HasSubstr;

using OwnKernels = OnCard;

TEST_F(OwnKernels, RightOnesAreOk) {
  expect_all_ok(results_of({"run", "--config", own("right.json")}, {"CUDA_LAUNCH_BLOCKING=1"}));
  expect_all_ok(results_of({"run", "--config", own("features.json")}));
  expect_all_ok(results_of({"run", "--config", own("features.json"), "--cache", "warm"}));
}

TEST_F(OwnKernels, WrongOnesGetTheirCauseAndNoSpeedup) {
  const Report report = results_of({"run", "--config", own("mistakes.json")});
  EXPECT_EQ(report.status, 1);
  EXPECT_EQ(report.row("right").status, Status::ok);
  for (const auto& [variant, cause] : {std::pair{"diagonal_only", "out[16] was not written"},
                                       {"no_barrier", ", expected "},
                                       {"one_past_the_end", "past the end of out, at out[65536]"}}) {
    EXPECT_EQ(report.row(variant).status, Status::wrong);
    EXPECT_THAT(report.row(variant).note, HasSubstr(cause));
    EXPECT_FALSE(report.row(variant).time_us || report.row(variant).speedup);
  }
}

TEST_F(OwnKernels, AFaultOrAHangCostsOneRow) {
  const Report report = results_of({"run", "--config", own("faults.json")});
  EXPECT_EQ(report.status, 1);
  EXPECT_THAT(report.row("illegal_address").note, HasSubstr("illegal memory access"));
  EXPECT_THAT(report.row("never_ends").note, HasSubstr("did not end within 1 s"));
  EXPECT_EQ(report.row("never_ends").status, Status::failed);
  EXPECT_THAT(report.row("too_much_shared").note, HasSubstr("needs 1000000 bytes of shared memory"));
  EXPECT_TRUE(report.row("again").speedup);
}

TEST_F(OwnKernels, CountersGiveTheKnownCounts) {
  const Report report = results_of({"run", "--config", own("right.json"), "--counters"});
  expect_all_ok(report);
  if (!is_hopper || report.err.contains("no counters"))
    GTEST_SKIP() << "needs Hopper's counters. " << report.err;
  EXPECT_EQ(expect_hardware_counts(report, "own"), report.rows.size());
}

}  // namespace
}  // namespace gpumem::testing

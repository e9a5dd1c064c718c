#include "support/verdicts.hpp"

#include "gpu/card.hpp"

namespace gpumem::testing {
namespace {

using ::testing::HasSubstr;

class Verdicts : public OnCard {
 protected:
  void SetUp() override {
    OnCard::SetUp();
    if (!IsSkipped() && !HasFailure() && !is_hopper) GTEST_SKIP() << "these kernels are written for Hopper";
  }
};

TEST_F(Verdicts, EveryKernelGetsItsOwn) {
  for (const char* name : {"reported", "hand_overs", "values", "machine"}) expect_named_outcomes("run", name);
}

TEST_F(Verdicts, OfStepsAndLaunchAttributes) {
  for (const char* cache : {"cold", "warm"}) {
    for (const char* name : {"steps", "sequences", "hopper", "attributes"})
      expect_named_outcomes("run", name, {"--cache", cache});
  }
  const Report report = expect_named_outcomes("run", "long_sequences");
  EXPECT_EQ(report.count(Status::ok), 4);
  const Row& planes = report.row("any_planes");
  EXPECT_TRUE(planes.steps.at(0).figures["registers"]);
  EXPECT_TRUE(planes.figures["empty_launch_us"]);
  EXPECT_THAT(planes.pci_address, ::testing::ContainsRegex(":..:..[.]"));
}

TEST_F(Verdicts, OfTritonKernels) { expect_named_outcomes("run", "triton/triton"); }

TEST_F(Verdicts, CountersAddUpTheTimedStepsAlone) {
  const Report report = expect_named_outcomes("run", "steps", {"--counters"});
  if (report.err.contains("no counters")) GTEST_SKIP() << report.err;
  EXPECT_EQ(report.row("right_tree").figures["global_load_sectors"], (65536 + 64) / 8);
  EXPECT_EQ(report.row("right_arrays").figures["global_load_sectors"], 2 * 4096 / 8);
}

TEST_F(Verdicts, AQueueIsRefilledForEveryTimedLaunch) {
  for (const char* cache : {"cold", "warm"}) expect_named_outcomes("run", "timing", {"--cache", cache});
}

TEST_F(Verdicts, ARowsTroubleIsItsOwn) {
  const Report report = expect_named_outcomes("run", "troubles", {"--counters"});
  EXPECT_THAT(report.row("any_newer_target").note, HasSubstr("its PTX is for sm_100a"));
  EXPECT_EQ(report.row("any_tile").status, Status::failed);
  EXPECT_EQ(report.count(Status::failed), 1);
  EXPECT_EQ(report.rows.back().status, Status::ok);
  if (report.err.contains("no counters")) GTEST_SKIP() << report.err;
  EXPECT_EQ(report.row("right_stmatrix").figures["shared_store_wavefronts"], 512U);
}

TEST_F(Verdicts, TheSameKernelsHaveTheSameOutputsInEveryRun) {
  const Scratch folder;
  for (const char* file : {"a.json", "b.json"})
    gpumem(
        {"run", "--config", source_path("tests/data/everyday/everyday.json"), "--json", folder.path(file)});
  const Outcome outcome = shell(folder, "gpumem compare a.json b.json --threshold 1000");
  EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
}

}  // namespace
}  // namespace gpumem::testing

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

TEST_F(Verdicts, AQueueIsRefilledForEveryTimedLaunch) {
  for (const char* cache : {"cold", "warm"}) expect_named_outcomes("run", "timing", {"--cache", cache});
}

TEST_F(Verdicts, ARowsTroubleIsItsOwn) {
  const Report report = expect_named_outcomes("run", "troubles", {"--counters"});
  EXPECT_THAT(report.row("any_newer_target").note, HasSubstr("its PTX is for sm_100a"));
  EXPECT_EQ(report.row("any_tile").status, Status::failed);
  EXPECT_EQ(report.count(Status::failed), 1);
  EXPECT_EQ(report.rows.back().status, Status::ok);
  if (report.err.find("no counters") != std::string::npos) GTEST_SKIP() << report.err;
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

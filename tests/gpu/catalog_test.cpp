#include <nlohmann/json.hpp>

#include "gpu/card.hpp"

namespace gpumem::testing {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::Not;

class Catalog : public OnCard {
 protected:
  // An older or smaller card may lack a variant.
  static Report run_what_fits(const std::vector<std::string>& arguments) {
    Report report = results_of(arguments);
    std::erase_if(report.rows, [](const Row& row) {
      return row.status == Status::skipped && row.note.contains("needs ");
    });
    return report;
  }
};

TEST_F(Catalog, EveryDefaultRowIsVerifiedAndTimed) {
  const Report report = run_what_fits({"run"});
  expect_all_ok(report);
  for (const Row& row : report.rows) EXPECT_GE(row.samples_us.size(), kFewestSamples) << row.variant;
}

TEST_F(Catalog, RaggedSizesAreRight) {
  expect_all_ok(run_what_fits({"run", "--config", source_path("tests/data/ragged.json")}));
  expect_all_ok(run_what_fits({"run", "--config", source_path("tests/data/ragged_large.json")}));
}

TEST_F(Catalog, TransposesOutgrowGridsAndInts) {
  expect_all_ok(results_of({"run", "--suite", "transpose", "--set", "dtype=u8,f16,f32,f64", "--set",
                            "shape=1048561x4,4x2097153"}));
  const Report huge = run_what_fits({"run", "--suite", "transpose", "--set", "dtype=u8", "--set",
                                     "shape=65537x65539,65536x66048,3x1431655777,1431655777x3"});
  if (huge.rows.empty()) GTEST_SKIP() << "the card cannot hold 2^32 elements three times";
  expect_all_ok(huge);
}

TEST_F(Catalog, CublasIsVerifiedWhereItApplies) {
  const Report report = results_of({"run", "--suite", "transpose", "--variant", "cublas", "--set",
                                    "shape=333x31", "--set", "dtype=f32,f64,u8"});
  ASSERT_EQ(report.rows.size(), 3U);
  EXPECT_EQ(report.rows[0].status, Status::ok) << report.rows[0].note;
  EXPECT_EQ(report.rows[1].status, Status::ok);
  EXPECT_EQ(report.rows[2].status, Status::skipped);
  expect_all_ok(
      results_of({"run", "--suite", "gemm", "--variant", "cublas", "--set", "shape=1x1x1,130x67x5001"}));
}

TEST_F(Catalog, APointTooBigIsSkippedAndTheRestGoesOn) {
  const Report report =
      results_of({"run", "--suite", "copy", "--variant", "tuned", "--set", "size=2TiB,1MiB"});
  ASSERT_EQ(report.rows.size(), 2U);
  EXPECT_THAT(report.rows[0].note, HasSubstr("needs 6 TiB of memory"));
  EXPECT_EQ(report.rows[1].status, Status::ok);
}

TEST_F(Catalog, OnlyWarmDataThatFitsIsCacheResident) {
  const auto flags = [](const std::string& cache) {
    return results_of(
               {"run", "--suite", "copy", "--variant", "tuned", "--set", "size=512KiB", "--cache", cache})
        .row("tuned")
        .flags;
  };
  EXPECT_THAT(flags("warm"), Contains(Flag::cache_resident));
  EXPECT_THAT(flags("cold"), Not(Contains(Flag::cache_resident)));
}

// Cycles are counted by the SM, so these hold at any clock and on a busy machine.
TEST_F(Catalog, ExplainAndLayoutMeasureWhatTheyPredict) {
  const auto json = [](std::vector<std::string> arguments) {
    arguments.insert(arguments.end(), {"--measure", "--json", "-"});
    return nlohmann::json::parse(gpumem(arguments).out);
  };
  const double conflicted = json({"explain", "lane*72"}).at("measured_cycles");
  EXPECT_GT(conflicted, 3 * json({"explain", "lane*73"}).at("measured_cycles").get<double>());
  EXPECT_GT(json({"explain", "lane+1", "--space", "global", "--active", "lane<20"}).at("measured_gb_per_s"),
            0);

  const auto layout =
      json({"layout", "--tile", "32x32", "--dtype", "f32", "--access", "op=load; row=lane; col=k; k=0..31"});
  const auto cycles = [](const nlohmann::json& rated) -> double {
    return rated.at("accesses")[0].at("worst").at("measured_cycles");
  };
  EXPECT_GT(cycles(layout.at("before")), 10 * cycles(layout.at("layouts")[0]));
}

}  // namespace
}  // namespace gpumem::testing

#include <gmock/gmock.h>

#include <cmath>

#include "support/catalog.hpp"
#include "support/planning.hpp"
#include "support/results.hpp"

namespace gpumem::testing {
namespace {

using ::testing::HasSubstr;

constexpr int kColumns = 70, kLevels = 11;

Experiment small_grid(const std::string& pattern) {
  return traced_plan("scratch", {"pattern=" + pattern, "columns=70", "levels=11", "arrays=5", "passes=3"})
      .at(0);
}

TEST(Scratch, TheReferenceSweepsDownAndThenUp) {
  const Experiment experiment = small_grid("temporaries");
  const AfterLaunch run(experiment, experiment.variants[0].reference.value());
  const std::vector<float> in = run.buffer<float>(1);
  std::vector<float> expected(in.size());
  for (int column = 0; column < kColumns; ++column) {
    std::array<std::array<float, 5>, kLevels> temporaries{};
    float down = 0, up = 0;
    for (int level = 0; level < kLevels; ++level) {
      for (float& temporary : temporaries[level]) temporary = down = down / 2 + in[level * kColumns + column];
    }
    for (int level = kLevels - 1; level >= 0; --level) {
      for (const float temporary : temporaries[level]) up = up / 2 + temporary;
      expected[level * kColumns + column] = up;
    }
  }
  EXPECT_EQ(run.buffer<float>(0), expected);
}

TEST(Scratch, TheReferenceOfTheInputReadsItDownUpAndDown) {
  const Experiment experiment = small_grid("input");
  const AfterLaunch run(experiment, experiment.variants[0].reference.value());
  const std::vector<float> in = run.buffer<float>(1);
  std::vector<float> expected(kColumns);
  const auto add = [&](int level) {
    for (int column = 0; column < kColumns; ++column)
      expected[column] = std::fma(expected[column], 0.999F, in[level * kColumns + column]);
  };
  for (int level = 0; level < kLevels; ++level) add(level);
  for (int level = kLevels - 1; level >= 0; --level) add(level);
  for (int level = 0; level < kLevels; ++level) add(level);
  EXPECT_EQ(run.buffer<float>(0), expected);
}

TEST(Scratch, EachHomeCostsWhatItsOrderImplies) {
  const Report report = results_of({"trace", "--suite", "scratch", "--set", "columns=64"});
  constexpr uint64_t kRequests = 2 * 5 * 72;
  EXPECT_EQ(report.row("local").figures["local_bytes"], 5U * 72 * 4);
  EXPECT_EQ(report.row("local").figures["local_sectors"], 2 * kRequests * 4);
  EXPECT_EQ(report.row("global_by_level").figures["global_store_sectors"], (kRequests + 2 * 72) * 4);
  EXPECT_EQ(report.row("global_by_column").figures["global_store_sectors"], kRequests * 32 + 2 * 72 * 4);
  EXPECT_EQ(report.row("shared_by_level").figures["shared_store_wavefronts"], kRequests);
  EXPECT_EQ(report.row("shared_by_thread").figures["shared_store_wavefronts"], 8 * kRequests);
  EXPECT_EQ(report.row("shared_by_level").figures["shared_bytes"], 92'160U);
  EXPECT_LE(report.row("shared_windows").figures["shared_bytes"], 16 * kKiB);
}

TEST(Scratch, TuringSkipsWholeColumnsInSharedMemoryButRunsWindows) {
  const Experiment experiment = card_plan(small_turing(), "scratch").at(0);
  EXPECT_THAT(variant_of(experiment, "shared_by_level").unavailable, HasSubstr("needs 92160 bytes"));
  EXPECT_EQ(variant_of(experiment, "shared_windows").unavailable, "");
}

TEST(Scratch, AVariantThatCannotBeBuiltSaysWhy) {
  const Experiment experiment = traced_plan("scratch", {"levels=50", "block=1024"}).at(0);
  EXPECT_THAT(variant_of(experiment, "registers").unavailable, HasSubstr("16, 32, 72"));
  EXPECT_THAT(variant_of(experiment, "shared_windows").unavailable, HasSubstr("needs 20480 bytes"));
}

TEST(Scratch, TheFindingSaysWhereTheWinnerChanges) {
  const std::string finding = scripted_finding("scratch", {}, [](Row& row) {
    const bool many = row.params.at("columns") == "1000000";
    if (row.variant == (many ? "shared_windows" : "registers")) row.time_us = exactly(many ? 25 : 50);
    if (row.variant == "global_by_column") row.time_us = exactly(900);
    if (row.variant == "input_ldg") row.time_us = exactly(99.9);
    if (row.variant == "input_shared" && many) row.time_us = exactly(80);
  });
  EXPECT_THAT(finding,
              HasSubstr("temporaries: registers from columns=2000 (2.00x local); shared_windows from "
                        "columns=1000000 (4.00x local). "));
  EXPECT_THAT(finding, HasSubstr("global_by_column takes 9.00x as long as global_by_level"));
  EXPECT_THAT(finding,
              HasSubstr("again: input_global from columns=2000; input_shared from columns=1000000 (1.25x"));
  EXPECT_EQ(scripted_finding("scratch", {}, [](Row& row) { row.time_us.reset(); }), "");
}

}  // namespace
}  // namespace gpumem::testing

#include "support/verdicts.hpp"

#include <gmock/gmock.h>

namespace gpumem::testing {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;

TEST(Verdicts, OfKernelsThatLookRightOrWrongAndAreNot) {
  const Report report = expect_named_outcomes("trace", "reported");
  EXPECT_THAT(report.row("all_nan", "unproven_half").note, ContainsRegex(R"(out is NaN: give .* "init")"));
  EXPECT_THAT(report.row("unproven_one_tap").note, HasSubstr("it reads taps, which nothing sets"));
  EXPECT_THAT(report.row("buggy_past_the_end").note, HasSubstr("at offset 16384 of in (16384 bytes)"));
  EXPECT_THAT(report.row("shared_race", "buggy").note,
              ContainsRegex(R"(thread .0,0,0. .* which thread .32,0,0. wrote .* "allow_races": true)"));
  EXPECT_TRUE(report.row("shared_race", "buggy").figures["shared_load_wavefronts"]);
}

TEST(Verdicts, OfHandOversThroughGlobalMemory) {
  const Report report = expect_named_outcomes("trace", "hand_overs");
  EXPECT_THAT(report.row("buggy_no_fence").note, HasSubstr("with no fence and signal in between: a race"));
}

TEST(Verdicts, OfOutputsOnManyScalesAndReferencesThatProveNothing) {
  const Report report = expect_named_outcomes("trace", "values");
  EXPECT_THAT(report.row("unproven_idle").note, HasSubstr("it leaves data as it was"));
  EXPECT_THAT(report.row("any_reordered").note, HasSubstr(R"("absolute_tolerance": 1e-6 lets all)"));
  EXPECT_THAT(report.row("buggy_min").note, HasSubstr("needs the role inout"));
}

TEST(Verdicts, OfWhatOnlyTheCardsOwnRulesDecide) {
  const Report report = expect_named_outcomes("trace", "machine");
  EXPECT_THAT(report.row("buggy_bulk").note, HasSubstr("no fence.proxy.async"));
  EXPECT_TRUE(report.row("buggy_bulk").figures["global_load_sectors"]);
  EXPECT_THAT(report.row("buggy_unguarded").note, HasSubstr("outside its mask"));
  EXPECT_THAT(report.row("invalid_registers").note, HasSubstr("registers allow"));
  EXPECT_THAT(report.row("right_waived").note, HasSubstr("allow_races lets this pass"));
}

TEST(Verdicts, OfLaunchAttributesAndTensorMaps) {
  for (const char* name : {"hopper", "attributes"}) expect_named_outcomes("trace", name);
}

TEST(Verdicts, ARowsTroubleIsItsOwn) {
  const Report report = expect_named_outcomes("trace", "troubles");
  EXPECT_EQ(report.status, 1);
  EXPECT_EQ(report.row("any_tensor_load").status, Status::ok);
  EXPECT_THAT(report.row("any_newer_target").note, HasSubstr("its PTX is for sm_100a"));
  EXPECT_THAT(report.row("invalid_required_block").note, HasSubstr(".reqntid"));
  EXPECT_TRUE(report.row("right_spiller").has(Flag::spills));
  EXPECT_FALSE(report.row("right_stmatrix").has(Flag::spills));
  EXPECT_THAT(report.row("any_tile").note, HasSubstr("the tile is smaller than a block"));
  EXPECT_EQ(report.count(Status::failed), 1);
  EXPECT_THAT(report.row("any_block").note, HasSubstr("past CUDA's limit of 1024"));
  EXPECT_EQ(report.rows.back().status, Status::ok);  // the same variant at the next point
}

TEST(Verdicts, OfVariantsOfSeveralSteps) {
  const Report report = expect_named_outcomes("trace", "steps");
  EXPECT_EQ(report.rows.size(), 10U);  // "where" leaves out a point
  const Row& tree = report.row("right_tree");
  EXPECT_EQ(format_params(tree.params), "block=128 n=65536");
  ASSERT_EQ(tree.steps.size(), 2U);
  EXPECT_EQ(tree.steps[1].name, "block_sums<128>");
  EXPECT_EQ(tree.steps[1].figures["shared_bytes"], 512);
  EXPECT_EQ(tree.steps[0].figures["global_load_sectors"], 65536 / 8);
  EXPECT_EQ(tree.figures["global_load_sectors"], (65536 + 64) / 8);
  EXPECT_THAT(tree.lines, ::testing::Contains(::testing::Field(&LineTraffic::step, 1)));

  const Row& arrays = report.row("right_arrays");
  EXPECT_FALSE(arrays.steps.at(0).timed);
  EXPECT_EQ(arrays.figures["global_load_sectors"], 2 * 4096 / 8);
  EXPECT_EQ(arrays.figures["bytes"], 3 * 4096 * 4);
}

TEST(Verdicts, OfStepsThatShareBuffersAndVariables) {
  const Report report = expect_named_outcomes("trace", "sequences");
  EXPECT_THAT(report.row("buggy_race_in_first_pass").note, HasSubstr("a race"));
  EXPECT_FALSE(report.row("buggy_race_in_first_pass").figures["global_load_sectors"]);
}

TEST(Verdicts, OfStepsThatAreSampled) {
  const Report report = expect_named_outcomes("trace", "long_sequences");
  EXPECT_THAT(report.row("any_planes").note, HasSubstr("none was compared"));
  EXPECT_EQ(report.row("any_planes").figures["global_store_sectors"], (1 << 26) / 8);
  EXPECT_THAT(report.row("any_moved").note, HasSubstr("whose outputs match"));

  // Keys that no block has moved yet would send the lookup out of bounds.
  const Report few = expect_named_outcomes("trace", "long_sequences", {"--blocks", "8"});
  EXPECT_EQ(few.row("any_moved").status, Status::skipped);
  EXPECT_THAT(few.row("any_moved").note, HasSubstr("look_up needs data that a sample"));
}

TEST(Verdicts, OfGridsThatAreSampled) {
  const Report report = expect_named_outcomes("trace", "sampled");
  EXPECT_TRUE(report.row("in_place", "any").has(Flag::sampled));
  EXPECT_EQ(report.row("any_relay").status, Status::ok);

  const Report few = expect_named_outcomes(
      "trace", "sampled",
      {"--blocks", "8", "--budget", "100000", "--variant", "any_odd", "--variant", "any_relay"});
  EXPECT_THAT(few.row("any_odd").note, HasSubstr("it seems to leave 0.78% of out unwritten"));
  EXPECT_THAT(few.row("any_relay").note, HasSubstr("may be waiting for another block"));
}

}  // namespace
}  // namespace gpumem::testing

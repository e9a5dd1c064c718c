#include "engine/verifier.hpp"

#include <gmock/gmock.h>

#include <cmath>

#include "engine/runner.hpp"
#include "support/scripted_executor.hpp"

namespace gpumem::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::MatchesRegex;

class Verification : public ::testing::Test {
 protected:
  Verification() { executor.kernels["right"] = {double_all}; }

  std::vector<Row> run() {
    return Runner(executor, {}, [](const auto&) {}, [](const auto&) {}).run(experiment);
  }

  // The row of a variant that does the right thing and then `mistake`, between two right ones.
  Row with_mistake(const std::function<void(uint32_t* in, uint32_t* out)>& mistake) {
    executor.kernels["suspect"] = {[&](const Bindings& bindings) {
      double_all(bindings);
      mistake(elements<uint32_t>(bindings[0]).data(), elements<uint32_t>(bindings[1]).data());
    }};
    executor.kernels["after"] = {double_all};
    const std::vector<Row> rows = run();
    EXPECT_EQ(rows[2].status, Status::ok) << rows[2].note;
    EXPECT_TRUE(rows[2].speedup);
    EXPECT_EQ(rows[1].time_us.has_value(), rows[1].status == Status::ok);
    EXPECT_EQ(rows[1].speedup.has_value(), rows[1].status == Status::ok);
    return rows[1];
  }

  void use_floats(const std::string& kernel, const std::function<float(float)>& function) {
    experiment.buffers[0].type = experiment.buffers[1].type = DType::f32;
    executor.kernels[kernel] = {[function](const Bindings& bindings) {
      std::ranges::transform(elements<float>(bindings[0]), elements<float>(bindings[1]).begin(), function);
    }};
  }

  ScriptedExecutor executor;
  Experiment experiment = doubling_experiment({"right", "suspect", "after"});
};

TEST_F(Verification, PassesARightVariant) {
  EXPECT_EQ(with_mistake([](auto, auto) {}).status, Status::ok);
}

TEST_F(Verification, NamesTheFirstWrongElementAndBothValues) {
  experiment.buffers[0].pattern = {.kind = Pattern::Kind::integers, .low = 21, .span = 1};
  const Row row = with_mistake([](auto, uint32_t* out) { out[999] = out[17] = 5; });
  EXPECT_EQ(row.status, Status::wrong);
  EXPECT_EQ(row.note, "out[17] is 5, expected 42");
}

TEST_F(Verification, SeesWritesOutsideABuffer) {
  EXPECT_THAT(with_mistake([](uint32_t* in, uint32_t* out) { out[1000] = in[1000]; }).note,
              HasSubstr("past the end of out, at out[1000]"));
  EXPECT_THAT(with_mistake([](auto, uint32_t* out) { out[-2] = 0; }).note,
              HasSubstr("before the start of out, at out[-2]"));
  EXPECT_EQ(with_mistake([](uint32_t* in, auto) { ++in[3]; }).note, "changed its input at in[3]");
}

TEST_F(Verification, AWildWriteDoesNotSpoilTheNextVariantsReference) {
  const auto overrun = [](auto, uint32_t* out) {
    std::fill_n(out, 1000 + Workspace::kGuardBytes / 4 + 1024, 0);
  };
  EXPECT_EQ(with_mistake(overrun).status, Status::wrong);
}

TEST_F(Verification, AnUnwrittenElementIsFoundEvenWhereThePoisonIsRight) {
  experiment = doubling_experiment({"all", "most"});
  executor.kernels["all"] = {[](const Bindings& b) { std::ranges::fill(elements<uint32_t>(b[1]), ~0U); }};
  executor.kernels["most"] = {
      [](const Bindings& b) { std::ranges::fill(elements<uint32_t>(b[1]).first(998), ~0U); }};
  EXPECT_THAT(run()[1].note, HasSubstr("out[998] was not written"));
}

TEST_F(Verification, AWrongBaselineLeavesTheOthersUnchecked) {
  experiment = doubling_experiment({"lazy", "right"});
  executor.kernels["lazy"] = {[](const Bindings&) {}};
  const std::vector<Row> rows = run();
  EXPECT_EQ(rows[0].status, Status::wrong);
  EXPECT_THAT(rows[0].note, HasSubstr("out[0] was not written"));
  EXPECT_EQ(rows[1].status, Status::unchecked);
  EXPECT_TRUE(rows[1].time_us);
  EXPECT_FALSE(rows[1].speedup);
}

TEST_F(Verification, ABaselineThatChangesItsMindIsWrong) {
  experiment = doubling_experiment({"racy"});
  executor.kernels["racy"] = {
      [launch = 0U](const Bindings& b) mutable { std::ranges::fill(elements<uint32_t>(b[1]), ++launch); }};
  EXPECT_THAT(run()[0].note, HasSubstr("a race"));
}

TEST_F(Verification, TheReferenceRunsWhicheverVariantsAreSelected) {
  experiment.variants[0].selected = false;
  executor.kernels["suspect"] = {[](const Bindings& b) { std::ranges::fill(elements<uint32_t>(b[1]), 1); }};
  executor.kernels["after"] = {double_all};
  const std::vector<Row> rows = run();
  ASSERT_EQ(rows.size(), 2U);
  EXPECT_EQ(rows[0].status, Status::wrong);
  EXPECT_EQ(rows[1].status, Status::ok);
  EXPECT_FALSE(rows[1].speedup);
}

TEST_F(Verification, AnOwnReferenceOutranksTheBaseline) {
  experiment = doubling_experiment({"ones", "right"});
  executor.kernels["ones"] = {[](const Bindings& b) { std::ranges::fill(elements<uint32_t>(b[1]), 1); }};
  for (Variant& variant : experiment.variants) variant.reference = experiment.variants[1].work;
  const std::vector<Row> rows = run();
  EXPECT_EQ(rows[0].status, Status::wrong);
  EXPECT_EQ(rows[1].status, Status::ok);
}

TEST_F(Verification, ToleranceAllowsRoundingButNoNaN) {
  use_floats("right", [](float x) { return x; });
  use_floats("suspect", [](float x) { return x + 1e-6F; });
  use_floats("after", [](float x) { return x > 0.99F ? NAN : x; });
  EXPECT_EQ(run()[1].status, Status::wrong);
  for (Variant& variant : experiment.variants) variant.tolerance = 1e-5;
  EXPECT_EQ(run()[1].status, Status::ok);
  EXPECT_THAT(run()[2].note, MatchesRegex(R"(out\[[0-9]+\] is nan, expected 0\.99.*)"));
  experiment.variants[1].tolerance = 1e-7;
  EXPECT_EQ(run()[1].status, Status::wrong);
}

TEST_F(Verification, ANearMissSaysHowSmallItIsAndNamesTheToleranceThatPassesIt) {
  use_floats("right", [](float x) { return x > 0 ? 7.909247F : 0.0F; });
  use_floats("suspect", [](float x) { return x > 0 ? 7.9092526F : 0.0F; });
  use_floats("after", [](float x) { return x > 0 ? 7.909247F : -0.0F; });
  const std::vector<Row> rows = run();
  EXPECT_THAT(rows[1].note,
              HasSubstr(R"(only 5.7e-06 off: if that is rounding, "tolerance": 1e-6 lets all)"));
  EXPECT_THAT(rows[2].note,
              HasSubstr(R"(is -0, expected 0, which differ only in their bits: "tolerance": 0)"));
  experiment.variants[1].tolerance = 1e-6;
  experiment.variants[2].tolerance = 0;
  for (const Row& row : run()) EXPECT_EQ(row.status, Status::ok) << row.note;
}

TEST_F(Verification, AnAbsoluteToleranceAllowsTheSameErrorEverywhere) {
  use_floats("right", [](float x) { return x; });
  use_floats("suspect", [](float x) { return x + 0.009F; });
  use_floats("after", [](float x) { return x + 0.011F; });
  for (Variant& variant : experiment.variants) variant.tolerance = 0, variant.absolute_tolerance = 0.01;
  EXPECT_EQ(run()[1].status, Status::ok);
  EXPECT_EQ(run()[2].status, Status::wrong);
}

TEST_F(Verification, FilesGiveInputsAndExpectedOutputs) {
  experiment = doubling_experiment({"right"}, 2);
  experiment.buffers[0].contents = std::make_shared<std::string>("\1\0\0\0\2\0\0\0", 8);
  experiment.buffers[1].expected = std::make_shared<std::string>("\2\0\0\0\5\0\0\0", 8);
  EXPECT_EQ(run()[0].note, "out[1] is 4, expected 5");
}

TEST_F(Verification, AProbeIsTimedButNotCompared) {
  experiment = doubling_experiment({"right", "idle"});
  experiment.variants[1].probe = true;
  executor.kernels["idle"] = {[](const Bindings&) {}};
  const Row row = run()[1];
  EXPECT_EQ(row.status, Status::unchecked);
  EXPECT_TRUE(row.time_us);
  EXPECT_FALSE(row.speedup);
}

TEST_F(Verification, APointTooBigIsSkippedWithBytesNeededAndFree) {
  experiment = doubling_experiment({"right"}, 256 * kMiB);
  const Row row = run()[0];
  EXPECT_EQ(row.status, Status::skipped);
  EXPECT_EQ(row.note, "needs 3 GiB of memory, and 64 MiB is free");
}

}  // namespace
}  // namespace gpumem::testing

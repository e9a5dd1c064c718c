#include <gmock/gmock.h>

#include "engine/runner.hpp"
#include "support/scripted_executor.hpp"
#include "util/error.hpp"

namespace gpumem::testing {
namespace {

// The card finds a and b right. The tracer's kernels come from a script too.
class SpotChecks : public ::testing::Test {
 protected:
  SpotChecks() {
    card.kernels = traced = {{"a", {double_all}}, {"b", {double_all}}};
    experiment.is_own = true;
  }

  std::vector<Row> run(const Settings& settings = {}) {
    const auto open_tracer = [this](const Device&) {
      auto tracer = std::make_unique<ScriptedExecutor>();
      tracer->kernels = traced;
      return tracer;
    };
    return Runner(card, settings, [](const auto&) {}, [](const auto&) {}, open_tracer).run(experiment);
  }

  ScriptedExecutor card;
  std::map<std::string, ScriptedExecutor::Kernel> traced;
  Experiment experiment = doubling_experiment({"a", "b"});
};

TEST_F(SpotChecks, WhatTheCardForgivesIsWrongAndHasNoFigures) {
  traced["b"].execution.defect = "a stray read";
  const Row row = run()[1];
  EXPECT_EQ(row.status, Status::wrong);
  EXPECT_EQ(row.note, "a trace finds a stray read");
  EXPECT_FALSE(row.time_us || row.speedup);
  EXPECT_TRUE(run({.spot_check = false})[1].speedup);
}

TEST_F(SpotChecks, ADefectOfTheReferenceLeavesTheOthersUnchecked) {
  traced["a"].execution.defect = "a stray read";
  const Row row = run()[1];
  EXPECT_EQ(row.status, Status::unchecked);
  EXPECT_FALSE(row.speedup);
}

TEST_F(SpotChecks, WhatTheTracerCannotRunLeavesTheCardsVerdict) {
  traced["a"].execution.failure = "it spent its budget";
  traced["b"].body = [](const Bindings&) { throw Unsupported("an instruction is not covered"); };
  for (const Row& row : run()) EXPECT_TRUE(row.status == Status::ok && row.speedup);
}

TEST_F(SpotChecks, TheCatalogIsTracedOnlyOnRequest) {
  experiment.is_own = false;
  traced["b"].execution.defect = "a stray read";
  EXPECT_EQ(run()[1].status, Status::ok);
  EXPECT_EQ(run({.spot_check = true})[1].status, Status::wrong);
}

}  // namespace
}  // namespace gpumem::testing

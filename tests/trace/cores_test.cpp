#include <gmock/gmock.h>

#include "support/program.hpp"
#include "support/verdicts.hpp"
#include "util/parallel.hpp"

namespace gpumem::testing {
namespace {

TEST(TraceOnAllCores, GivesTheCountsAndMessagesOfOne) {
  if (core_count() < 2) GTEST_SKIP() << "needs two cores";
  expect_named_outcomes("trace", "own/many_blocks");
  const Scratch folder;
  const std::string trace =
      "gpumem trace --config '" + source_path("tests/data/own/many_blocks.json") + "' --csv -";
  const std::string on_all = shell(folder, trace).out;
  EXPECT_THAT(on_all, ::testing::HasSubstr("of block (999,0,0)"));
  EXPECT_EQ(shell(folder, "taskset -c " + std::to_string(sched_getcpu()) + " " + trace).out, on_all);
}

}  // namespace
}  // namespace gpumem::testing

// Which line a trace charges with a cost, and what its table shows of them.

#include <gmock/gmock.h>

#include "support/program.hpp"
#include "support/results.hpp"

namespace gpumem::testing {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;

std::vector<std::string> tracing(const std::string& suite) {
  return {"trace", "--config", source_path("tests/data/own/costs.json"), "--suite", suite};
}

TEST(Blame, AHelpersCostGoesToEachOfItsCallSites) {
  const std::vector<LineTraffic> lines = results_of(tracing("two_calls")).rows.at(0).lines;
  ASSERT_EQ(lines.size(), 3U);
  EXPECT_EQ(lines[0].name(), "costs.cu:11");
  EXPECT_EQ(lines[0].actual, 32U);
  ASSERT_EQ(lines[0].chain.size(), 2U);
  EXPECT_EQ(lines[0].chain[1].name(), "costs.cu:6");
  EXPECT_THAT(lines[1].text, HasSubstr("out[threadIdx.x * 2] = near + far;"));
  EXPECT_EQ(lines[2].name(), "costs.cu:10");
  EXPECT_EQ(lines[2].actual, 4U);
}

TEST(Blame, TheTableHasTheWorstOfEveryKindAndSaysWhatItLeftOut) {
  EXPECT_THAT(gpumem(tracing("many_kinds")).out,
              AllOf(ContainsRegex("costs.cu:23 +shared store +1 +2 +1"),
                    ContainsRegex("costs.cu:25 +constant load +1 +4 +1"),
                    HasSubstr("excess in all: 3 constant reads, 112 sectors, 2 wavefronts; 1 line left out"),
                    HasSubstr("regs")));
}

TEST(Blame, AtomicsOnOneLineContendAndThoseOnManyDoNot) {
  const Figures crowded = results_of(tracing("one_counter")).rows.at(0).figures;
  EXPECT_EQ(crowded["global_atomic_sectors"], 8 * 16);
  EXPECT_EQ(crowded["atomic_contention"], 8 * 16);
  const Figures spread = results_of(tracing("own_counters")).rows.at(0).figures;
  EXPECT_EQ(spread["global_atomic_sectors"], 8 * 4);
  EXPECT_EQ(spread["atomic_contention"], 4);
}

}  // namespace
}  // namespace gpumem::testing

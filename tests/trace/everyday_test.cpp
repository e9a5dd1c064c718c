#include <gmock/gmock.h>

#include "support/program.hpp"
#include "support/results.hpp"

namespace gpumem::testing {
namespace {

// The rows that h100-counts.csv leaves out are among the limits in docs/trace.md.
TEST(TraceEverydayKernels, AreRightAndGiveTheCountsOfTheHardware) {
  const Report report = results_of({"trace", "--config", source_path("tests/data/everyday/everyday.json")});
  expect_all_ok(report);
  EXPECT_GT(expect_hardware_counts(report, "everyday"), 60U);
}

}  // namespace
}  // namespace gpumem::testing

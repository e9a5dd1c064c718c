#include <gmock/gmock.h>

#include "util/files.hpp"
#include "util/text.hpp"
#include "util/units.hpp"
#include "support/program.hpp"
#include "support/results.hpp"

namespace gpumem::testing {
namespace {

// The rows that h100-counts.csv leaves out are among the limits in docs/trace.md.
TEST(TraceEverydayKernels, AreRightAndGiveTheCountsOfTheHardware) {
  const Report report = results_of({"trace", "--config", source_path("tests/data/everyday/everyday.json")});
  expect_all_ok(report);
  std::vector<std::string> counted =
      split(trim(read_file(source_path("tests/data/everyday/h100-counts.csv"), kMiB)), '\n');
  counted.erase(counted.begin());
  const std::vector<std::string> traced = split(counts_csv(report), '\n');
  for (const std::string& row : counted) EXPECT_THAT(traced, ::testing::Contains(row));
  EXPECT_GT(counted.size(), 60U);
}

}  // namespace
}  // namespace gpumem::testing

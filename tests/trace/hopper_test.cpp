// Kernels for Hopper, in CUDA and from Triton. The rows that their h100-counts.csv leave out are explained in
// docs/counts.md.

#include <gmock/gmock.h>

#include "support/verdicts.hpp"

namespace gpumem::testing {
namespace {

using ::testing::HasSubstr;

TEST(TraceHopper, CudaKernelsGetTheirOutcomesAndTheCountsOfTheHardware) {
  const Report report = expect_named_outcomes("trace", "hopper/hopper");
  EXPECT_GT(expect_hardware_counts(report, "hopper"), 160U);
  EXPECT_THAT(report.row("pipeline", "buggy_release_before_wait").note,
              HasSubstr("which a wgmma read at pipeline.cu:140"));
  EXPECT_THAT(report.row("wgmma_layouts", "buggy_no_proxy_fence").note, HasSubstr("no fence.proxy.async"));
  EXPECT_THAT(report.row("buggy_read_before_wait").note, HasSubstr("a race"));
  EXPECT_THAT(report.row("buggy_no_sync_before_exit").note, HasSubstr("which may have exited"));
  EXPECT_THAT(report.row("buggy_no_grid_sync").note, HasSubstr("no fence and signal"));
}

TEST(TraceHopper, TritonKernelsAreRightAndGiveTheCountsOfTheHardware) {
  const Report report = expect_named_outcomes("trace", "triton/triton");
  EXPECT_GT(expect_hardware_counts(report, "triton"), 20U);

  const std::vector<LineTraffic>& lines = report.row("sort", "right_sm90").lines;
  const auto in_library = std::ranges::find(lines, "shared", &LineTraffic::space);
  ASSERT_NE(in_library, lines.end());
  EXPECT_THAT(in_library->text, HasSubstr("tl.sort(tl.load(x + at))"));
  EXPECT_EQ(in_library->chain.at(1).file, "standard.py");
}

}  // namespace
}  // namespace gpumem::testing

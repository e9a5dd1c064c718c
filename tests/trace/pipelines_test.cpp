#include <numeric>

#include "trace/fixture.hpp"

namespace gpumem::trace {
namespace {

using testing::HasSubstr;

constexpr int kTile = 64;

struct TracePipelines : TraceTest {
  TracePipelines() : TraceTest("pipelines") {}

  std::string defect_of(const std::string& kernel, int careless) {
    return attempt(kernel, {1}, {kTile}, {zeros<int>(kTile), buffer(random<int>(5 * kTile)), 5, careless})
        .defect;
  }
};

TEST_F(TracePipelines, CarefulOnesAreRight) {
  ignore_global_races();
  for (const char* kernel : {"with_groups", "with_pipeline", "with_bulk_copies"}) {
    for (const int tiles : {1, 2, 7}) {
      const std::vector<int> in = random<int>(tiles * kTile);
      const BufferId out = zeros<int>(kTile);
      run(kernel, {2}, {kTile}, {out, buffer(in), tiles, 0});
      std::vector<int> expected(kTile);
      for (size_t i = 0; i < in.size(); ++i) expected[kTile - 1 - i % kTile] += 2 * in[i];
      EXPECT_EQ(read<int>(out), expected) << kernel;
    }
  }
}

TEST_F(TracePipelines, CarelessOnesAreCaught) {
  EXPECT_THAT(defect_of("with_groups", 1), HasSubstr("an asynchronous copy wrote at pipelines.cu:"));
  EXPECT_THAT(defect_of("with_groups", 2), HasSubstr("a race"));
  EXPECT_THAT(defect_of("with_groups", 3), HasSubstr("a race"));
  EXPECT_THAT(defect_of("with_pipeline", 1), HasSubstr("a race"));
  EXPECT_THAT(defect_of("with_bulk_copies", 1), HasSubstr("with no wait in between"));
  EXPECT_THAT(defect_of("with_bulk_copies", 2), HasSubstr("a race"));
  EXPECT_THAT(defect_of("with_bulk_copies", 3), HasSubstr("a race"));
  EXPECT_THAT(defect_of("with_bulk_copies", 4), HasSubstr("an mbarrier that cannot complete"));
}

TEST_F(TracePipelines, ABulkStoreOwnsItsSourceUntilTheWait) {
  const BufferId out = zeros<int>(2 * kTile);
  run("bulk_store", {1}, {kTile}, {out, 0});
  std::vector<int> expected(2 * kTile);
  std::ranges::iota(expected, 0);
  EXPECT_EQ(read<int>(out), expected);
  EXPECT_THAT(attempt("bulk_store", {1}, {kTile}, {out, 1}).defect, HasSubstr("an asynchronous copy read"));
}

TEST_F(TracePipelines, ZeroFillReadsAndCountsOnlyWhatIsThere) {
  std::vector<int> in = random<int>(70, 1, 9);
  const BufferId out = buffer(random<int>(4 * kTile, 1, 9));
  const Traffic traffic = run("ragged", {1}, {kTile}, {out, buffer(in), 70});
  in.resize(4 * kTile);
  EXPECT_EQ(read<int>(out), in);
  EXPECT_EQ(traffic.counts["global_load_sectors"], 9U);
  EXPECT_EQ(traffic.counts["shared_store_wavefronts"], 0U);
}

}  // namespace
}  // namespace gpumem::trace

#include <gmock/gmock.h>

#include <cmath>
#include <numeric>

#include "pipeline/tiles.hpp"
#include "support/catalog.hpp"
#include "util/error.hpp"
#include "util/text.hpp"

namespace gpumem::testing {
namespace {

using ::testing::HasSubstr;

const Variant& variant_of(const Experiment& experiment, const std::string& name) {
  return *std::ranges::find(experiment.variants, name, &Variant::name);
}

// From one tile to one more than the longest ring holds, each count both whole and with a short last tile.
TEST(Pipeline, EveryRingIsRightAtEveryCountOfTiles) {
  std::vector<std::string> sizes;
  for (int tiles = 1; tiles <= pipeline::kBulkStages + 1; ++tiles) {
    for (const int missing : {0, 5008})
      sizes.push_back(std::to_string(tiles * pipeline::kTileBytes - missing));
  }
  sizes.push_back(std::to_string(15 * pipeline::kTileBytes));  // an mbarrier's parity comes round again
  expect_right_on(card_of_one_sm(), "pipeline",
                  {"synchronous", "ping_pong", "cp_async_2", "cp_async_3", "cp_async_4", "cp_async_6", "bulk",
                   "load_only", "compute_only"},
                  {"test=tiles", "blocks_per_sm=1,2", "size=" + join(sizes, ",")});
}

TEST(Pipeline, TheReferenceSumsWhatTheHostComputes) {
  const Experiment experiment = traced_plan("pipeline", {"test=tiles", "size=20000", "fmas=16"}).at(0);
  const AfterLaunch run(experiment, experiment.variants[0].reference.value());
  std::vector<float> words = run.buffer<float>(1);
  words.resize(round_up(20000, pipeline::kTileBytes) / 4);
  uint32_t expected = 0;
  for (float value : words) {
    for (int i = 0; i < 16; ++i) value = std::fma(value, 0.999F, 0.001F);
    expected += same_bits<uint32_t>(value);
  }
  const std::vector<uint32_t> sums = run.buffer<uint32_t>(0);
  EXPECT_EQ(std::reduce(sums.begin(), sums.end()), expected);
}

TEST(Pipeline, TuringKeepsOnlyWhatItCanRun) {
  Device turing = nominal_device();
  turing.sm = 75;
  turing.threads_per_multiprocessor = 1024;
  turing.shared_bytes_per_block = 64 * kKiB;
  const auto plan = traced_plan("pipeline", {"test=tiles", "blocks_per_sm=3,5"}, turing);
  EXPECT_EQ(variant_of(plan[0], "ping_pong").unavailable, "");
  EXPECT_EQ(variant_of(plan[0], "load_only").work.launches().at(0)->kernel, "pipeline::ping_pong");
  EXPECT_THAT(variant_of(plan[0], "cp_async_2").unavailable, HasSubstr("needs compute capability 8.0"));
  EXPECT_THAT(variant_of(plan[0], "bulk").unavailable, HasSubstr("needs compute capability 9.0"));
  EXPECT_THAT(variant_of(plan[1], "synchronous").unavailable, HasSubstr("needs 1280 threads an SM"));
}

TEST(Pipeline, AGridThatWouldNotBeResidentIsSkipped) {
  const Experiment experiment = traced_plan("pipeline", {"test=tiles", "blocks_per_sm=6"}).at(0);
  EXPECT_EQ(variant_of(experiment, "cp_async_4").unavailable, "");
  EXPECT_THAT(variant_of(experiment, "cp_async_6").unavailable, HasSubstr("bytes of shared memory an SM"));
  EXPECT_EQ(variant_of(experiment, "load_only").work.launches().at(0)->kernel, "pipeline::cp_async<4>");
}

TEST(Pipeline, NothingIsRounded) {
  EXPECT_THROW(traced_plan("pipeline", {"size=1000"}), InputError);
  EXPECT_THROW(traced_plan("pipeline", {"fmas=12"}), InputError);
}

}  // namespace
}  // namespace gpumem::testing

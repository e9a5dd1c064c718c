#include <gmock/gmock.h>

#include <cmath>

#include "support/catalog.hpp"

namespace gpumem::testing {
namespace {

std::string tuned_kernel(const std::string& shape, const Device& device) {
  const Experiment experiment = traced_plan("gemm", {"shape=" + shape}, device).at(0);
  return std::ranges::find(experiment.variants, "tuned", &Variant::name)->work.launches().at(0)->kernel;
}

TEST(Gemm, TheReferenceIsTheHostsProduct) {
  constexpr size_t kM = 5, kN = 37, kK = 19;
  const Experiment experiment = traced_plan("gemm", {"shape=5x37x19"}).at(0);
  const AfterLaunch run(experiment, experiment.variants[0].reference.value());
  const std::vector<float> a = run.buffer<float>(1), b = run.buffer<float>(2);
  std::vector<float> expected(kM * kN);
  for (size_t k = 0; k < kK; ++k) {
    for (size_t i = 0; i < kM * kN; ++i)
      expected[i] = std::fma(a[i / kN * kK + k], b[k * kN + i % kN], expected[i]);
  }
  EXPECT_EQ(run.buffer<float>(0), expected);
}

TEST(Gemm, EveryTunedTileIsRightAtItsEdgesAndAtEveryCountOfSlices) {
  for (const auto& [sides, kernel] : {std::pair{"255x511", "<1>"}, {"63x380", "<2>"}, {"65x129", "<3>"}}) {
    for (const std::string k : {"1", "16", "21", "27", "70"}) {
      const std::string shape = sides + ("x" + k);
      EXPECT_THAT(tuned_kernel(shape, card_of_one_sm()), ::testing::EndsWith(kernel));
      expect_right_on(card_of_one_sm(), "gemm", {"tuned"}, {"shape=" + shape});
    }
  }
}

TEST(Gemm, TunedTakesSmallTilesToFillACardAndNoCpAsyncOnTuring) {
  Device device = nominal_device();
  EXPECT_EQ(tuned_kernel("4096x4096x64", device), "gemm::cp_async<1>");
  EXPECT_EQ(tuned_kernel("512x512x64", device), "gemm::cp_async<3>");
  device.sm = 75;
  EXPECT_EQ(tuned_kernel("4096x4096x64", device), "gemm::ping_pong<0>");
}

}  // namespace
}  // namespace gpumem::testing

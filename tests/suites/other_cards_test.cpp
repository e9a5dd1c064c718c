// The whole catalog, planned for cards of every generation that gpumem serves.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <random>

#include "engine/verifier.hpp"
#include "suites/catalog.hpp"
#include "support/planning.hpp"
#include "trace/tracer.hpp"
#include "util/units.hpp"

namespace gpumem::testing {
namespace {

Device card(const char* name, int sm, int multiprocessors, int threads, uint64_t memory_mib, uint64_t l2_kib,
            uint64_t shared_kib) {
  return {.name = name,
          .sm = sm,
          .multiprocessors = multiprocessors,
          .threads_per_multiprocessor = threads,
          .memory_bytes = memory_mib * kMiB,
          .l2_bytes = l2_kib * kKiB,
          .shared_bytes_per_block = shared_kib * kKiB};
}

const std::vector<Device> kCards{
    card("GTX1650", 75, 14, 1024, 3'700, 1'024, 64),     card("T4", 75, 40, 1024, 14'900, 4'096, 64),
    card("A100", 80, 108, 2048, 40'300, 40'960, 163),    card("A100_MIG_1g", 80, 14, 2048, 4'864, 5'120, 163),
    card("RTX3050", 86, 16, 1536, 3'800, 1'536, 99),     card("Orin", 87, 8, 1536, 7'600, 2'048, 163),
    card("RTX4060", 89, 24, 1536, 7'800, 24'576, 99),    card("RTX4090", 89, 128, 1536, 24'000, 73'728, 99),
    card("B200", 100, 148, 2048, 182'000, 129'024, 227), card("Thor", 110, 20, 1536, 125'000, 32'768, 227),
    card("RTX5090", 120, 170, 1536, 32'000, 98'304, 99), card("GB10", 121, 48, 1536, 122'000, 24'576, 99)};

// The oldest card that has every instruction of the kernel's PTX.
int oldest_sm(const Launch& launch) {
  std::string_view body = launch.module->ptx();
  body.remove_prefix(body.find(".entry " + launch.module->kernel(launch.kernel).symbol + "("));
  body = body.substr(0, body.find(".entry", 1));
  const auto has = [&](const char* opcode) { return body.contains(opcode); };
  return has("cp.async.bulk") || has("stmatrix") ? 90 : has("cp.async") || has("mbarrier") ? 80 : 75;
}

class OtherCards : public ::testing::TestWithParam<Device> {
 protected:
  // The tracer refuses what the driver would: too many threads, or too much static plus dynamic shared
  // memory.
  void expect_runs(const Work& work) {
    for (const Launch* launch : work.launches()) {
      EXPECT_NO_THROW(tracer_.load(*launch));
      EXPECT_LE(oldest_sm(*launch), GetParam().sm);
    }
  }

  void expect_runs_or_says_why(const Experiment& experiment) {
    for (const Variant& variant : experiment.variants) {
      SCOPED_TRACE(fmt::format("{} {} {}", experiment.suite, variant.name, format_params(experiment.params)));
      if (variant.name == "tuned" || &variant == &experiment.variants.front()) {
        EXPECT_EQ(variant.unavailable, "");
      }
      if (!variant.unavailable.empty()) continue;
      expect_runs(variant.work);
      if (variant.reference) expect_runs(*variant.reference);
    }
  }

 private:
  trace::Tracer tracer_{{.device = GetParam()}};
};

TEST_P(OtherCards, EveryDefaultLaunchFitsOrIsSkippedWithItsReason) {
  for (const SuitePtr& suite : catalog()) {
    for (const Experiment& experiment : card_plan(GetParam(), suite->name)) {
      EXPECT_LT(Verifier::bytes_needed(experiment), GetParam().memory_bytes / 2) << suite->name;
      expect_runs_or_says_why(experiment);
    }
  }
}

TEST_P(OtherCards, TheTunedKernelsRunAtAnyShape) {
  std::mt19937 random(1);
  const auto side = [&] {
    return random() % 2 == 0 ? 1U << random() % 15 : 1 + random() % (2U << random() % 14);
  };
  for (int trial = 0; trial < 40; ++trial) {
    const std::array sides{side(), side(), side()};
    const std::string shape = fmt::format("shape={}x{}", sides[0], sides[1]);
    for (const Experiment& experiment : card_plan(GetParam(), "transpose", {shape, "dtype=u8,f16,f32,f64"}))
      expect_runs_or_says_why(experiment);
    expect_runs_or_says_why(card_plan(GetParam(), "gemm", {fmt::format("{}x{}", shape, sides[2])}).at(0));
  }
}

INSTANTIATE_TEST_SUITE_P(, OtherCards, ::testing::ValuesIn(kCards),
                         [](const auto& tested) { return tested.param.name; });

}  // namespace
}  // namespace gpumem::testing

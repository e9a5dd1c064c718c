#include <gmock/gmock.h>

#include "support/program.hpp"

namespace gpumem::testing {
namespace {

using ::testing::HasSubstr;

std::vector<std::string> driver(const std::string& version) {
  return {"LD_LIBRARY_PATH=" GPUMEM_FAKE_DRIVER_DIR, "FAKE_CUDA_VERSION=" + version, "CUDA_VISIBLE_DEVICES="};
}

void expect_refusal(const std::vector<std::string>& arguments, int status, const std::string& message,
                    const std::string& driver_version = "99000") {
  const Outcome outcome = gpumem(arguments, driver(driver_version));
  EXPECT_EQ(outcome.status, status);
  EXPECT_THAT(outcome.err, HasSubstr(message));
  EXPECT_EQ(outcome.out, "");
}

TEST(Run, WithoutAUsableGpuItExitsWithThreeAndTheCause) {
  expect_refusal({"run"}, 3, "sees no card with CUDA_VISIBLE_DEVICES=''");
  expect_refusal({"run", "--device", "all", "--concurrent"}, 3, "sees no card");
  expect_refusal({"devices"}, 3, "sees no card");
  expect_refusal({"run"}, 3, "the NVIDIA driver serves CUDA 11.4, but gpumem was built with CUDA 1", "11040");
}

TEST(Run, ADriverThatHangsAtItsStartIsGivenUp) {
  std::vector<std::string> environment = driver("99000");
  environment.emplace_back("FAKE_CUDA_HANGS=1");
  for (const char* device : {"0", "all"}) {
    const Outcome outcome = gpumem({"run", "--timeout", "1", "--device", device}, environment);
    EXPECT_EQ(outcome.status, 3);
    EXPECT_THAT(outcome.err, HasSubstr("the NVIDIA driver did not answer within 5 s"));
  }
}

TEST(Run, TheGpuTestsFailOnAnOldDriverIfACardIsRequired) {
  const Scratch folder;
  const std::string tests =
      "LD_LIBRARY_PATH='" GPUMEM_FAKE_DRIVER_DIR "' FAKE_CUDA_VERSION=11040 '" GPUMEM_GPU_TESTS "'";
  EXPECT_EQ(shell(folder, "unset GPUMEM_REQUIRE_GPU; " + tests).status, 0);
  const Outcome outcome = shell(folder, "GPUMEM_REQUIRE_GPU=1 " + tests);
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out, HasSubstr("the NVIDIA driver serves CUDA 11.4"));
}

TEST(Run, BadInputExitsWithTwoBeforeTheGpuIsTouched) {
  const Scratch scratch;
  const std::string config = scratch.write("c.json", R"({"benchmarks": [{"suite": "copy"}]})");
  expect_refusal({"run", "--config", scratch.path("absent.json")}, 2, "absent.json': No such file");
  expect_refusal({"run", "--suit", "copy"}, 2, "did you mean '--suite'?");
  expect_refusal({"rnu"}, 2, "did you mean 'run'?");
  expect_refusal({"run", "--cache", "hot"}, 2, "--cache: unknown cache mode 'hot'");
  expect_refusal({"run", "--device", "first"}, 2, "--device: 'first' is not a whole number");
  expect_refusal({"run", "--concurrent"}, 2, "needs --device all");
  expect_refusal({"run", "--csv", scratch.path("absent/r.csv")}, 2, "--csv: cannot write");
  expect_refusal({"run", "--json", "--dry-run"}, 2, "--json");
  expect_refusal({"run", "--json", "-", "--csv", "-"}, 2, "already given to --json");
  expect_refusal({"run", "--config", config, "--json", config}, 2, "already an input");
}

TEST(Run, ARunThatCannotStartLeavesEarlierResults) {
  const Scratch scratch;
  expect_refusal({"run", "--json", scratch.write("r.json", "earlier")}, 3, "no card");
  EXPECT_EQ(scratch.read("r.json"), "earlier");
}

TEST(Run, ListHelpAndDryRunNeedNoGpu) {
  EXPECT_THAT(gpumem({"list"}, driver("0")).out,
              HasSubstr("cuBLAS geam, for f32 and f64 (runs only when named)"));
  EXPECT_THAT(gpumem({"run", "--help"}, driver("0")).out, HasSubstr("gpumem run --suite transpose"));
  const Outcome plan = gpumem({"run", "--dry-run", "--suite", "copy", "--set", "size=1GiB"}, driver("0"));
  EXPECT_EQ(plan.status, 0);
  EXPECT_THAT(plan.out, HasSubstr("size=1GiB"));
  EXPECT_THAT(plan.out, HasSubstr("7 rows at 1 point."));
}

TEST(Run, EveryShippedConfigPlans) {
  int configs = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(source_path("configs"))) {
    if (entry.path().extension() != ".json") continue;
    const Outcome outcome = gpumem({"run", "--dry-run", "--config", entry.path()});
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    ++configs;
  }
  EXPECT_GT(configs, 0);
}

}  // namespace
}  // namespace gpumem::testing

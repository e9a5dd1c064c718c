#include "engine/plan.hpp"

#include "support/errors.hpp"
#include "support/program.hpp"
#include "util/text.hpp"
#include "util/units.hpp"

namespace gpumem::testing {
namespace {

using ::testing::ElementsAre;

Config config_of(const std::string& text, Selection selection = {}) {
  const Scratch scratch;
  selection.config = scratch.write("my.json", text);
  return select(selection);
}

std::string with_benchmark(const std::string& members) { return R"({"benchmarks": [{)" + members + "}]}"; }

// "params: variant variant" for each point.
std::vector<std::string> outline(const Config& config) {
  std::vector<std::string> lines;
  for (const Experiment& experiment : Planner(config, nominal_device()).plan(nominal_device())) {
    std::string& line = lines.emplace_back(format_params(experiment.params) + ":");
    for (const Variant& variant : experiment.variants) line += variant.selected ? " " + variant.name : "";
  }
  return lines;
}

TEST(Plan, ListsGiveTheirProductInTheConfigsOrder) {
  const Config config = config_of(
      "\xEF\xBB\xBF"
      R"({ // a comment
    "cache": "WARM", /* another */
    "benchmarks": [
      {"suite": "transpose", "params": {"shape": ["8X8", "3x5"], "dtype": ["F16", "u8"]}, "variants": ["tuned"]},
      {"suite": "copy", "params": {"size": [1e6, "1024kib"]}, "variants": "memcpy"}]})");
  EXPECT_EQ(config.settings.cache, Cache::warm);
  EXPECT_THAT(outline(config), ElementsAre("dtype=f16 shape=8x8: tuned", "dtype=u8 shape=8x8: tuned",
                                           "dtype=f16 shape=3x5: tuned", "dtype=u8 shape=3x5: tuned",
                                           "size=1000000: memcpy", "size=1MiB: memcpy"));
}

TEST(Plan, TheCommandLineOverridesAndNarrows) {
  const std::string text =
      R"({"benchmarks": [{"suite": "copy"}, {"suite": "transpose", "params": {"shape": "2x2"}}]})";
  EXPECT_THAT(outline(config_of(text, {.variants = {"cublas"}, .assignments = {"shape=4x4, 5x5"}})),
              ElementsAre("dtype=f32 shape=4x4: cublas", "dtype=f32 shape=5x5: cublas"));
  EXPECT_THAT(outline(config_of(text, {.suites = {"transpose"}})),
              ElementsAre("dtype=f32 shape=2x2: naive scattered_reads tiled padded swizzled tuned memcpy"));
}

TEST(Plan, APointThatComesUpTwiceRunsOnce) {
  EXPECT_THAT(outline(config_of(R"({"benchmarks": [
      {"suite": "copy", "params": {"size": ["1MiB", 1048576]}, "variants": ["tuned"]},
      {"suite": "copy", "params": {"size": "1MiB"}, "variants": ["chunked"]}]})")),
              ElementsAre("size=1MiB: chunked tuned"));
}

TEST(Plan, MistakesInAConfigNameFilePathAndRemedy) {
  const auto transpose = [](const std::string& params) {
    return with_benchmark(R"("suite": "transpose", "params": )" + params);
  };
  EXPECT_REJECTED(config_of("{\n\"benchmarks\": [,]}"), "my.json: parse error at line 2, column 16");
  EXPECT_REJECTED(config_of(""), "A config is JSON");
  EXPECT_REJECTED(config_of("[]"), "my.json: expected an object");
  EXPECT_REJECTED(config_of("{}"), R"(add the key "benchmarks")");
  EXPECT_REJECTED(config_of(R"({"benchmark": []})"), "did you mean 'benchmarks'?");
  EXPECT_REJECTED(config_of(R"({"cache": "cold", "cache": "warm"})"), "stands twice");
  EXPECT_REJECTED(config_of(with_benchmark(R"("suite": "tranpose")")),
                  "benchmarks[0].suite: unknown suite 'tranpose'; did you mean 'transpose'?");
  EXPECT_REJECTED(config_of(with_benchmark(R"("suite": "copy", "variants": ["tuned", "tunde"])")),
                  "variants[1]: unknown variant 'tunde'; did you mean 'tuned'?");
  EXPECT_REJECTED(config_of(transpose(R"({"shapes": "1x1"})")),
                  "params: unknown parameter 'shapes'; did you mean 'shape'?");
  EXPECT_REJECTED(config_of(transpose(R"({"shape": ["1x1", "0x4"]})")), "params.shape[1]: 0 is out of range");
  EXPECT_REJECTED(config_of(transpose(R"({"shape": []})")), "the list is empty");
  EXPECT_REJECTED(config_of(transpose(R"({"shape": null})")), "expected a string or a number, found null");
  EXPECT_REJECTED(config_of(transpose(R"({"shape": [[4, 4]]})")), "found a list");
  EXPECT_REJECTED(config_of(std::string(100'000, '[')), "nested more than 32 deep");
  EXPECT_REJECTED(config_of(std::string(2 * kMiB, ' ')), "larger than the limit of 1 MiB");
}

TEST(Plan, MistakesOnTheCommandLineNameTheOption) {
  EXPECT_REJECTED(select({.suites = {"cpy"}}), "--suite: unknown suite 'cpy'; did you mean 'copy'?");
  EXPECT_REJECTED(select({.suites = {"copy"}, .variants = {"naive"}}), "--variant: unknown variant 'naive'");
  EXPECT_REJECTED(select({.suites = {"copy"}, .assignments = {"shape=1x1"}}),
                  "--set: unknown parameter 'shape'");
  EXPECT_REJECTED(select({.suites = {"copy"}, .assignments = {"size"}}), "write NAME=VALUE");
  EXPECT_REJECTED(select({.suites = {"copy"}, .assignments = {"size=-1"}}),
                  "--set size for copy: '-1' is not a size");
}

TEST(Plan, ASweepPastTheLimitIsRefused) {
  std::vector<std::string> shapes;
  for (int i = 1; i <= 2501; ++i) shapes.push_back(std::to_string(i) + "x1");
  const Config config = select(
      {.suites = {"transpose"}, .assignments = {"shape=" + join(shapes, ","), "dtype=u8,f16,f32,f64"}});
  EXPECT_REJECTED(Planner(config, nominal_device()), "limit of 10000 points");
}

TEST(Findings, DisturbedRowsAreNoEvidence) {
  std::vector<Row> rows;
  for (const int stride : {1, 2}) {
    rows.push_back(
        {.suite = "coalescing",
         .variant = "strided",
         .params = {{"op", "load"}, {"size", "1GiB"}, {"stride", std::to_string(stride)}, {"width", "4"}},
         .time_us = Estimate{1, 1, 1},
         .figures = {{"gb_per_s", 3000.0 / stride}}});
  }
  const Config config = select({.suites = {"coalescing"}});
  EXPECT_THAT(summarise(config, rows).at(0).finding, ::testing::HasSubstr("to 1500 at stride 2"));
  for (Row& row : rows) {
    row.flags = {Flag::disturbed};
    EXPECT_EQ(summarise(config, rows).at(0).finding, "");
  }
}

}  // namespace
}  // namespace gpumem::testing

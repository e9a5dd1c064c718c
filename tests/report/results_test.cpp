#include "report/results.hpp"

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "results/result_json.hpp"
#include "suites/catalog.hpp"
#include "util/text.hpp"

namespace gpumem::report {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

Row timed_row(const std::string& variant, double us) {
  const Estimate time{us, us * 0.999, us * 1.001};
  return {.suite = "transpose",
          .variant = variant,
          .params = {{"dtype", "f32"}, {"shape", "16383x16385"}},
          .device = "Card",
          .gpu = "GPU-1",
          .baseline = variant == "naive",
          .time_us = time,
          .speedup = ratio_of({1000, 999, 1001}, time),
          .figures = {{"bytes", 500'000'000},
                      {"gb_per_s", 500'000 / us},
                      {"percent_of_pin", 15'000 / us},
                      {"registers", 32},
                      {"shared_bytes", 4224},
                      {"local_bytes", 0},
                      {"occupancy", 0.75}},
          .samples_us = {us, us + 1}};
}

Results sample() {
  Results results{.version = "1", .host = "node", .method = "method", .cache = "cold"};
  results.devices = {
      {.name = "Card", .uuid = "GPU-1", .sm = 90, .memory_clock_mhz = 2619, .memory_bus_bits = 5120}};
  results.rows = {timed_row("naive", 1000), timed_row("scattered_reads", 1001), timed_row("tiled", 2000),
                  timed_row("tuned", 200), timed_row("memcpy", 190)};
  results.rows[2].flags = {Flag::cache_resident, Flag::noisy};
  results.rows.push_back({"transpose", "padded", results.rows[0].params, Status::wrong,
                          "out[3] is 1, expected 2", "Card", "GPU-1"});
  results.summaries = {{"transpose", "GPU-1", "Why?", catalog_suite("transpose")->finding(results.rows)}};
  return results;
}

TEST(ResultText, SaysWinsLossesAndTiesWithinOneHundredColumns) {
  const std::string text = to_text(sample(), {});
  EXPECT_THAT(text, ContainsRegex("naive +1000 .* baseline"));
  EXPECT_THAT(text, ContainsRegex("scattered_reads .* no difference"));
  EXPECT_THAT(text, ContainsRegex("tiled .* 0.50x ±0.2% .* CN"));
  EXPECT_THAT(text, ContainsRegex("tuned +200.0 +±0.1% +2500 +75% +5.00x ±0.2% +32 +4224 +75%"));
  EXPECT_THAT(text, ContainsRegex(R"(padded +wrong: out\[3\] is 1, expected 2)"));
  EXPECT_THAT(text, HasSubstr("N noisy: "));
  EXPECT_THAT(text, HasSubstr("6 rows: 5 ok, 1 wrong."));
  for (const std::string& line : split(text, '\n')) EXPECT_LE(line.size(), 100U) << line;
}

TEST(ResultText, TheFindingUsesOnlyRowsThatPassed) {
  const std::string finding = sample().summaries[0].finding;
  EXPECT_THAT(finding, HasSubstr("tiled takes 2.00x as long as naive"));
  EXPECT_THAT(finding, HasSubstr("tuned reaches 95.0% of the speed of memcpy"));
  EXPECT_THAT(finding, Not(HasSubstr("padded")));
}

TEST(ResultJson, SurvivesARoundTrip) {
  Results results = sample();
  results.complete = false;
  results.rows[0].params["n"] = "12";
  results.rows[0].figures["global_load_sectors"] = 5;
  results.rows[0].lines = {{{"a.cu", 3, "x = y;"}, "shared", "load", 1, 32, 1, 31}};
  const std::string text = to_json(results);
  const Json json = Json::parse(text);
  EXPECT_EQ(json["format"], 1);
  EXPECT_EQ(json["results"][0]["params"]["n"], 12);
  EXPECT_EQ(json["results"][0]["complete"], false);
  EXPECT_EQ(json["results"][3]["samples_us"], Json({200, 201}));
  EXPECT_TRUE(json["results"][5]["time_us"].is_null());
  EXPECT_EQ(to_json(json.get<Results>()), text);
}

TEST(ResultCsv, HasTheKeyAndLeavesWhatDoesNotApplyEmpty) {
  const std::vector<std::string> lines = split(to_csv(sample()), '\n');
  EXPECT_THAT(lines[0], ::testing::StartsWith(
                            "suite,variant,params,status,note,time_us,time_low_us,time_high_us,gb_per_s,"));
  EXPECT_THAT(lines[4], ::testing::StartsWith(
                            "transpose,tuned,dtype=f32 shape=16383x16385,ok,,200.0,199.8,200.2,2500.0,"));
  EXPECT_THAT(lines[4], ::testing::ContainsRegex(",Card,GPU-1,node,1,cold,method,true,0,+$"));
  EXPECT_THAT(lines[6], HasSubstr(R"(wrong,"out[3] is 1, expected 2",,,,,)"));
}

TEST(Results, UsersTextStaysText) {
  Results results = sample();
  results.rows[1].variant = "=1+\"a\"|<b>\x1b[31m\xff";
  EXPECT_THAT(to_csv(results), HasSubstr(R"("'=1+""a""|<b>)"));
  EXPECT_THAT(to_markdown(results), HasSubstr(R"(\|\<b\>)"));
  EXPECT_THAT(to_text(results, {}), Not(HasSubstr("\x1b")));
  EXPECT_TRUE(Json::accept(to_json(results)));
}

}  // namespace
}  // namespace gpumem::report

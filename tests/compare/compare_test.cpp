#include <fmt/format.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "support/program.hpp"

namespace gpumem::testing {
namespace {

using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using Words = std::vector<std::string>;

// Rows of the suite s at n=1. Each begins with its variant, and goes on with `columns`.
std::string csv(const std::string& columns, const Words& rows) {
  std::string text = "suite,params,variant," + columns + "\n";
  for (const std::string& row : rows) text += "s,n=1," + row + "\n";
  return text;
}

Outcome compare_texts(const std::string& before, const std::string& after, Words words = {}) {
  const Scratch scratch;
  words.insert(words.begin(), {"compare", scratch.write("old", before), scratch.write("new", after)});
  return gpumem(words);
}

Outcome compare(const std::string& columns, const Words& before, const Words& after,
                const Words& words = {}) {
  return compare_texts(csv(columns, before), csv(columns, after), words);
}

// The exit status, then each row's variant and verdict in the order of the report.
Words verdicts(const std::string& columns, const Words& before, const Words& after, Words words = {}) {
  words.insert(words.end(), {"--json", "-"});
  const Outcome outcome = compare(columns, before, after, words);
  if (outcome.status == 2) return {outcome.err};
  Words found{std::to_string(outcome.status)};
  const auto json = nlohmann::json::parse(outcome.out);
  for (const auto& row : json["rows"])
    found.push_back(row.value("variant", "") + " " + row.value("verdict", ""));
  return found;
}

void expect_refusal(const Outcome& outcome, const std::string& message) {
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr(message));
  EXPECT_EQ(outcome.out, "");
}

TEST(Compare, AVariantsThresholdComesBeforeItsSuites) {
  const Words before{"a,100", "b,100"}, after{"a,108", "b,108"};
  EXPECT_THAT(verdicts("time_us", before, after, {"--threshold", "s/A=10"}),
              ElementsAre("1", "b slower", "a same"));
  EXPECT_THAT(verdicts("time_us", before, after, {"--threshold", "s/a=2", "--threshold", "s=10"}),
              ElementsAre("1", "a slower", "b same"));
  expect_refusal(compare("time_us", before, after, {"--threshold", "s/c=10"}), "unknown variant 'c'");
  expect_refusal(compare("time_us", before, after, {"--threshold", "a=10"}), "as in s/a");
}

TEST(Compare, AnyMetricWithADirectionCanBeNamedAndOthersMayHoldAnything) {
  EXPECT_THAT(
      verdicts("time_us,local_bytes,occupancy", {"a,1,0,75%"}, {"a,1,8,75%"}, {"--metric", "local_bytes"}),
      ElementsAre("1", "a slower"));
  EXPECT_THAT(verdicts("time_us,local_bytes", {"a,1,0"}, {"a,1,many"}), ElementsAre("0", "a same"));
}

TEST(Compare, OnlyASlowdownPastTheThresholdFails) {
  EXPECT_THAT(verdicts("time_us", {"a,100"}, {"a,104"}), ElementsAre("0", "a same"));
  EXPECT_THAT(verdicts("time_us", {"a,0.3"}, {"a,0.315"}), ElementsAre("0", "a same"));
  EXPECT_THAT(verdicts("time_us", {"a,100"}, {"a,106"}), ElementsAre("1", "a slower"));
  EXPECT_THAT(verdicts("time_us", {"a,100"}, {"a,50", "b,1"}), ElementsAre("0", "a faster", "b new"));
  EXPECT_THAT(verdicts("gb_per_s", {"a,100", "b,100"}, {"a,110", "b,90"}),
              ElementsAre("1", "b slower", "a faster"));
}

TEST(Compare, ANewRowFailsOnlyIfItIsWrong) {
  EXPECT_THAT(verdicts("status,time_us", {"a,ok,1"}, {"a,ok,1", "b,wrong,", "c,skipped,"}),
              ElementsAre("1", "b broken", "c new", "a same"));
}

TEST(Compare, AThrottledRunHidesNoSlowdownUnlessTheClocksWereAlike) {
  const auto verdict = [](const std::string& before, const std::string& after) {
    return verdicts("time_us,flags,sm_clock_mhz", {"a," + before}, {"a," + after});
  };
  EXPECT_THAT(verdict("140,throttled,1400", "140,,1980"), ElementsAre("1", "a inconclusive"));
  EXPECT_THAT(verdict("100,,1980", "140,throttled,1400"), ElementsAre("1", "a inconclusive"));
  EXPECT_THAT(verdict("100,,1980", "101,throttled,1900"), ElementsAre("0", "a same"));
  EXPECT_THAT(verdict("140,throttled,1400", "141,throttled,1410"), ElementsAre("0", "a same"));
  EXPECT_THAT(verdict("140,throttled,1400", "160,throttled,1410"), ElementsAre("1", "a slower"));
}

TEST(Compare, JsonMustBeWellFormedEvenWhereItIsNotNeeded) {
  const auto json = [](const std::string& baseline) {
    return R"({"format": 1, "results": [{"suite": "s", "variant": "a", "params": {}, "time_us": 1, "baseline":)" +
           baseline + "}]}";
  };
  EXPECT_EQ(compare_texts(json("true"), json("true")).status, 0);
  for (const char* junk : {"nuts", "1.2.3", "[1 2]", "{3}", R"("\q")"})
    expect_refusal(compare_texts(json("true"), json(junk)), "line 1");
}

TEST(Compare, ADisturbedRunProvesOnlyWhatALongerTimeCannotFake) {
  const auto verdict = [](const std::string& before, const std::string& after, const Words& words = {}) {
    return verdicts("time_us,flags", {"a," + before}, {"a," + after}, words);
  };
  EXPECT_THAT(verdict("100,", "120,noisy disturbed"), ElementsAre("1", "a inconclusive"));
  EXPECT_THAT(verdict("100,", "101,disturbed"), ElementsAre("0", "a same"));
  EXPECT_THAT(verdict("120,disturbed", "120,"), ElementsAre("1", "a inconclusive"));
  EXPECT_THAT(verdict("120,disturbed", "120,", {"--allow-inconclusive"}), ElementsAre("0", "a inconclusive"));
  EXPECT_THAT(verdict("120,disturbed", "150,"), ElementsAre("1", "a slower"));

  const std::string json =
      R"({"results": [{"suite": "s", "variant": "a", "params": {}, "time_us": 1, "flags": ["noisy", "disturbed"]}]})";
  EXPECT_THAT(compare_texts(json, json).out, HasSubstr("another process was using the card in the old run"));
}

TEST(Compare, MatchesRowsInAnyOrderAndListsTheWorstFirst) {
  EXPECT_THAT(verdicts("status,time_us", {"a,ok,100", "b,ok,100", "c,ok,100", "d,ok,100", "e,ok,100"},
                       {"d,wrong,", "c,ok,200", "b,ok,110", "a,ok,100"}),
              ElementsAre("1", "d broken", "c slower", "b slower", "e missing", "a same"));
}

TEST(Compare, OverlappingIntervalsAreInconclusive) {
  const std::string columns = "time_us,time_low_us,time_high_us";
  EXPECT_THAT(verdicts(columns, {"a,100,95,105"}, {"a,110,104,116"}), ElementsAre("1", "a inconclusive"));
  EXPECT_THAT(verdicts(columns, {"a,100,95,105"}, {"a,110,104,116"}, {"--allow-inconclusive"}),
              ElementsAre("0", "a inconclusive"));
  EXPECT_THAT(verdicts(columns, {"a,110,104,116"}, {"a,100,95,105"}), ElementsAre("0", "a inconclusive"));
  EXPECT_THAT(verdicts(columns, {"a,100,95,105"}, {"a,110,106,116"}, {"--allow-inconclusive"}),
              ElementsAre("1", "a slower"));
  EXPECT_THAT(
      verdicts(columns + ",gb_per_s", {"a,100,95,105,11"}, {"a,110,104,116,10"}, {"--metric", "gb_per_s"}),
      ElementsAre("1", "a inconclusive"));
}

TEST(Compare, NothingVanishesUnnoticed) {
  EXPECT_THAT(verdicts("time_us", {"a,1", "b,1"}, {"a,1"}, {"--allow-missing"}),
              ElementsAre("0", "b missing", "a same"));
  EXPECT_THAT(verdicts("time_us", {"a,1", "b,1"}, {"a,1", "b,"}), ElementsAre("1", "b missing", "a same"));
  for (const std::string status : {"wrong", "failed", "unchecked", "skipped"}) {
    EXPECT_THAT(verdicts("status,time_us", {"a,ok,1"}, {"a," + status + ",1"}, {"--allow-missing"}),
                ElementsAre("1", "a broken"));
  }
  EXPECT_THAT(verdicts("status,time_us", {"a,ok,1", "b,wrong,"}, {"a,ok,1", "b,ok,1"}),
              ElementsAre("0", "b unmeasured", "a same"));
  EXPECT_THAT(verdicts("time_us,complete", {"a,1,true"}, {"a,1,false"}), ElementsAre("1", "a same"));
  EXPECT_THAT(compare("time_us,complete", {"a,1,false"}, {"a,1,true"}).out, HasSubstr("incomplete"));
}

TEST(Compare, ARowWithCyclesAndATimeMustKeepBoth) {
  EXPECT_THAT(verdicts("time_us,cycles", {"a,100,2", "b,100,2"}, {"a,90,4", "b,120,2"}),
              ElementsAre("1", "a slower", "b slower"));
  EXPECT_THAT(verdicts("time_us,cycles", {"a,100,2"}, {"a,120,2"}, {"--metric", "cycles"}),
              ElementsAre("0", "a same"));
}

TEST(Compare, ThresholdsCanBeSetBySuite) {
  const std::string before = "suite,variant,params,time_us\ncopy,a,,100\nbanks,a,,100\n";
  const std::string after = "suite,variant,params,time_us\ncopy,a,,108\nbanks,a,,103\n";
  EXPECT_EQ(compare_texts(before, after, {"--threshold", "copy=10"}).status, 0);
  const Outcome tight = compare_texts(before, after, {"--threshold", "banks=2%", "--threshold", "10"});
  EXPECT_THAT(tight.out, ContainsRegex("slower +banks a .*same +copy a"));
  expect_refusal(compare_texts(before, after, {"--threshold", "bank=2"}), "did you mean 'banks'?");
  for (const char* bad : {"--threshold=-1", "--threshold=nan", "--threshold=five"})
    expect_refusal(compare_texts(before, after, {bad}), "is not a threshold");
}

TEST(Compare, RefusesWhatCannotBeCompared) {
  expect_refusal(compare("time_us", {"a,1"}, {"b,1"}), "no rows in common");
  expect_refusal(compare("time_us", {"a,1"}, {"a,1", "b,1", "a,2"}),
                 "line 4: duplicate key: 's a n=1' is also on line 2");
  expect_refusal(compare("time_us,device", {"a,1,A100"}, {"a,1,H100"}), "the card models differ");
  expect_refusal(compare("time_us,cache", {"a,1,cold"}, {"a,1,warm"}), "the cache modes differ");
  expect_refusal(compare("time_us,method", {"a,1,x"}, {"a,1,y"}), "the methods differ");
  expect_refusal(compare("time_us", {"a,1"}, {"a,1"}, {"--metric", "speedup"}),
                 "no row has a figure for speedup");
  expect_refusal(compare("time_us", {"a,1"}, {"a,1"}, {"--metric", "time"}), "unknown metric");
  expect_refusal(gpumem({"compare", "only-one.json"}), "two result files");
}

TEST(Compare, SpeedupsCompareAcrossCards) {
  const std::string columns = "device,time_us,speedup";
  const Words a100{"naive,A100,100,1", "tuned,A100,25,4"};
  EXPECT_THAT(verdicts(columns, a100, {"naive,T4,400,1", "tuned,T4,100,4"}, {"--metric", "speedup"}),
              ElementsAre("0", "naive same", "tuned same"));
  EXPECT_THAT(verdicts(columns, a100, {"naive,T4,400,1", "tuned,T4,200,2"}, {"--metric", "speedup"}),
              ElementsAre("1", "tuned slower", "naive same"));
}

TEST(Compare, ASlowerBaselineEarnsNoSpeedup) {
  const Words before{"naive,100,1", "tuned,25,4"};
  EXPECT_THAT(verdicts("time_us,speedup", before, {"naive,200,1", "tuned,25,8"}, {"--metric", "speedup"}),
              ElementsAre("1", "naive slower", "tuned same"));
  EXPECT_THAT(verdicts("time_us,speedup", {"tuned,25,4"}, {"tuned,40,5"}, {"--metric", "speedup"}),
              ElementsAre("1", "tuned slower"));
}

TEST(Compare, CountsAreExactUnlessEstimated) {
  const std::string columns = "global_load_sectors,shared_load_wavefronts,estimated";
  const Outcome one_more =
      compare(columns, {"a,1000000,0,false"}, {"a,1000001,0,false"}, {"--threshold", "50"});
  EXPECT_EQ(one_more.status, 1);
  EXPECT_THAT(one_more.out, ContainsRegex(R"(slower .* 1000001 +\+1 +global_load_sectors)"));
  EXPECT_THAT(verdicts(columns, {"a,100,0,false"}, {"a,50,1,false"}), ElementsAre("1", "a slower"));
  EXPECT_THAT(verdicts(columns, {"a,100,0,false"}, {"a,99,0,false"}), ElementsAre("0", "a faster"));
  EXPECT_THAT(verdicts(columns, {"a,100,0,true"}, {"a,101,0,true"}), ElementsAre("1", "a inconclusive"));
  EXPECT_THAT(verdicts(columns, {"a,100,0,true"}, {"a,200,0,true"}), ElementsAre("1", "a slower"));
  EXPECT_THAT(compare(columns, {"a,100,0,true"}, {"a,100,0,true"}).out, HasSubstr("Not exact"));
}

TEST(Compare, CardsArePairedByUuid) {
  const Words two{"a,x,GPU-1,100", "a,x,GPU-2,200"};
  const std::string columns = "host,gpu,time_us";
  EXPECT_THAT(verdicts(columns, two, {"a,y,GPU-2,200", "a,y,GPU-1,100"}),
              ElementsAre("0", "a same", "a same"));
  EXPECT_THAT(compare(columns, two, {"a,x,GPU-1,100"}).out, HasSubstr("missing  s a n=1 on x GPU-2"));
  EXPECT_THAT(compare(columns, {"a,z,GPU-9,100"}, two).out, HasSubstr("slower   s a n=1 on x GPU-2"));
}

TEST(Compare, LongListsAreCutAndNamesStayText) {
  Words rows{"<b>|\x1b[31m\u009b0m,1"};
  for (int i = 0; i < 150; ++i) rows.push_back(fmt::format("v{},1", i));
  Words slower = rows;
  for (std::string& row : slower) row += "0";
  EXPECT_THAT(compare("time_us", rows, rows).out, ::testing::StartsWith("Passed: 151 same."));
  const Outcome cut = compare("time_us", rows, slower, {"--markdown", "-"});
  EXPECT_THAT(cut.out, HasSubstr("And 51 more"));
  EXPECT_THAT(cut.out, HasSubstr(R"(\<b\>\|)"));
  const Outcome whole = compare("time_us", rows, rows, {"--all"});
  EXPECT_THAT(whole.out, HasSubstr("v99 "));
  for (const char* control : {"\x1b", "\u009b"}) EXPECT_THAT(whole.out, Not(HasSubstr(control)));
}

TEST(Compare, ATracePassesAgainstItselfInEitherFormatAndIsNeverOverwritten) {
  const Scratch scratch;
  const std::string json = scratch.path("t.json");
  ASSERT_EQ(gpumem({"trace", "--suite", "copy", "--set", "size=16KiB", "--json", json, "--csv",
                    scratch.path("t.csv")})
                .status,
            0);
  const Outcome outcome = gpumem({"compare", json, scratch.path("t.csv")});
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out, HasSubstr("by sectors and wavefronts, exactly"));
  expect_refusal(gpumem({"compare", json, json, "--json", json}), "already an input");
}

}  // namespace
}  // namespace gpumem::testing

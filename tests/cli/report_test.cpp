#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "support/program.hpp"
#include "support/results.hpp"

namespace gpumem::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;
using Words = std::vector<std::string>;

class SavedResults : public ::testing::Test {
 protected:
  // Adds every format's option, with paths that start with `stem`.
  Outcome with_outputs(Words words, const std::string& stem) const {
    for (const std::string& format : formats)
      words.insert(words.end(), {"--" + format, scratch.path(stem + format)});
    return gpumem(words);
  }

  void expect_refusal(Words words, const std::string& message) const {
    words.insert(words.begin(), "report");
    const Outcome outcome = gpumem(words);
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }

  const Words formats{"json", "csv", "markdown", "html"};
  const Scratch scratch;
  const Outcome live = with_outputs({"trace", "--suite", "copy", "--suite", "transpose", "--set",
                                     "size=16KiB", "--set", "shape=64x64,33x65"},
                                    "live.");
  const std::string saved = scratch.path("live.json");
};

TEST_F(SavedResults, ReportReproducesEveryLiveOutput) {
  ASSERT_EQ(live.status, 0) << live.err;
  EXPECT_EQ(with_outputs({"report", saved}, "again.").out, live.out);
  for (const std::string& format : formats)
    EXPECT_EQ(scratch.read("again." + format), scratch.read("live." + format)) << format;
}

TEST_F(SavedResults, ThePageHasPlotsAndSourceLinesAndFetchesNothing) {
  const std::string html = scratch.read("live.html");
  for (const char* part : {"What does coalescing buy", "<svg", "Predicted on the CPU", "transpose.cu:"})
    EXPECT_THAT(html, HasSubstr(part));
  for (const char* part : {"<script", "<link", "src=", "url(", "http:", "https:"})
    EXPECT_THAT(html, Not(HasSubstr(part)));
}

TEST_F(SavedResults, NoFindingOutlivesTheRowsThatItIsAbout) {
  auto json = nlohmann::json::parse(scratch.read("live.json"));
  for (auto& suite : json.at("suites")) suite["finding"] = "At 64x64, tiles win.";
  const std::string file = scratch.write("found.json", json.dump());
  EXPECT_THAT(gpumem({"report", file, "--suite", "transpose"}).out, HasSubstr("tiles win"));
  EXPECT_THAT(gpumem({"report", file, "--suite", "transpose", "--where", "shape=33x65"}).out,
              ::testing::AllOf(HasSubstr("33x65"), Not(HasSubstr("tiles win"))));
}

TEST_F(SavedResults, RowsCanBeChosenBySuiteAndParameter) {
  const Report chosen = results_of({"report", saved, "--suite", "transpose", "--where", "shape=33X65"});
  ASSERT_FALSE(chosen.rows.empty()) << chosen.err;
  for (const Row& row : chosen.rows) EXPECT_EQ(row.params.at("shape"), "33x65");
  EXPECT_THAT(gpumem({"report", saved, "--suite", "copy", "--svg", "-"}).out,
              ::testing::AllOf(::testing::StartsWith("<svg xmlns="), HasSubstr("copy: "),
                               Not(HasSubstr("transpose"))));
  expect_refusal({saved, "--suite", "cpy"}, "did you mean 'copy'?");
  expect_refusal({saved, "--where", "shape=1x1"}, "Choose from: 33x65, 64x64");
}

TEST_F(SavedResults, OtherFilesAreRefused) {
  const auto with = [&](const char* key, const nlohmann::json& value) {
    auto json = nlohmann::json::parse(scratch.read("live.json"));
    json[key] = value;
    return scratch.write("changed.json", json.dump());
  };
  expect_refusal({with("format", 2)}, "use a newer gpumem");
  expect_refusal({with("suites", nullptr)}, "has no entry");
  expect_refusal({with("seed", "one")}, "seed is 'one', which is not a number");
  expect_refusal({scratch.path("live.csv")}, "not a result file that --json wrote");
  expect_refusal({saved, "--json", saved}, "already an input");
}

TEST_F(SavedResults, PathsTakeTheHostAndTheCard) {
  auto json = nlohmann::json::parse(scratch.read("live.json"));
  json["host"] = "../rack 1";
  const std::string renamed = scratch.write("renamed.json", json.dump());
  EXPECT_EQ(gpumem({"report", renamed, "--csv", scratch.path("new/{host}/{gpu}.csv")}).status, 0);
  EXPECT_THAT(scratch.read("new/_.._rack_1/cpu.csv"), HasSubstr("transpose,tuned"));
  expect_refusal({saved, "--csv", scratch.path("{hots}.csv")}, "did you mean '{host}'?");
}

}  // namespace
}  // namespace gpumem::testing

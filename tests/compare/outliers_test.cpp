#include <fmt/format.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "support/program.hpp"

namespace gpumem::testing {
namespace {

using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Words = std::vector<std::string>;

struct Node {
  double slowness = 1;
  std::string status = "ok";  // of its second row; empty leaves that out
  std::string device = "H100";
  std::string cache = "cold";
  bool complete = true;
};

class Outliers : public ::testing::Test {
 protected:
  std::string write(const std::string& host, const Node& node) {
    std::string text = "suite,variant,params,status,time_us,host,gpu,device,cache,complete\n";
    const std::string card =
        fmt::format("{0},GPU-{0},{1},{2},{3}\n", host, node.device, node.cache, node.complete);
    text += fmt::format("copy,tuned,size=1,ok,{},{}", 100 * node.slowness, card);
    if (!node.status.empty()) text += fmt::format("copy,naive,size=1,{},400,{}", node.status, card);
    return scratch.write(host + ".csv", text);
  }

  Outcome run(Words words = {}) {
    words.insert(words.begin(), "outliers");
    for (size_t i = 0; i < nodes.size(); ++i) words.push_back(write(fmt::format("n{}", i), nodes[i]));
    return gpumem(words);
  }

  // The exit status, then the hosts.
  Words named(Words words = {}) {
    words.insert(words.end(), {"--json", "-"});
    const Outcome outcome = run(words);
    if (outcome.status == 2) return {outcome.err};
    Words found{std::to_string(outcome.status)};
    const auto json = nlohmann::json::parse(outcome.out);
    for (const auto& outlier : json["outliers"]) found.push_back(outlier["host"]);
    return found;
  }

  Scratch scratch;
  std::vector<Node> nodes{{0.99}, {1.01}, {1}, {1.02}, {0.98}, {1}, {1.01}, {0.8}};
};

TEST_F(Outliers, SlowCardsAreNamedEvenWhereTheyAreTheMajority) {
  nodes = {{2}, {1}, {2.02}};
  EXPECT_THAT(named(), ElementsAre("1", "n0", "n2"));
  nodes = {{1.2}, {1}, {1.2}, {1.21}, {1.01}, {1.2}};
  EXPECT_THAT(named(), ElementsAre("1", "n0", "n2", "n3", "n5"));
  nodes = {{1.4}, {1.4}, {1.4}, {1.4}, {1}};
  EXPECT_THAT(named(), ElementsAre("1", "n0", "n1", "n2", "n3"));
}

TEST_F(Outliers, OneSlowCardAmongEightIsNamedWithItsRows) {
  EXPECT_THAT(named(), ElementsAre("0"));
  nodes[5].slowness = 1.15;
  EXPECT_THAT(named(), ElementsAre("1", "n5"));
  EXPECT_THAT(run().out, ContainsRegex(R"(n5 GPU-n5: .*slower +copy tuned size=1 +100.5 +115 +\+14.4%)"));
  EXPECT_THAT(named({"--threshold", "20"}), ElementsAre("0"));
}

TEST_F(Outliers, EachModelHasItsOwnMedian) {
  nodes.insert(nodes.end(), {{3, "ok", "T4"}, {3, "skipped", "T4"}, {3.6, "skipped", "T4"}});
  EXPECT_THAT(named(), ElementsAre("1", "n10"));
}

TEST_F(Outliers, WrongMissingAndIncompleteRowsFailTheirCardOnly) {
  nodes[1].status = "wrong";
  nodes[2].status = "";
  nodes[3].complete = false;
  nodes[4].status = "skipped";
  EXPECT_THAT(named(), ElementsAre("1", "n1", "n2", "n3", "n4"));
  EXPECT_THAT(named({"--allow-missing"}), ElementsAre("1", "n1", "n3", "n4"));
}

TEST_F(Outliers, ARowThatIsWrongEverywhereFailsEveryCard) {
  nodes.assign(3, {1, "wrong"});
  EXPECT_THAT(named(), ElementsAre("1", "n0", "n1", "n2"));
}

TEST_F(Outliers, ExpectCatchesANodeThatWroteNothing) {
  EXPECT_THAT(named({"--expect", "8"}), ElementsAre("0"));
  EXPECT_THAT(named({"--expect", "9"}), ElementsAre("1"));
  EXPECT_THAT(run({"--expect", "9"}).out, HasSubstr("Expected 9, so 1 wrote nothing"));
}

TEST_F(Outliers, AReferenceCatchesARackThatIsSlowThroughout) {
  nodes.assign(3, {1.2});
  EXPECT_THAT(named(), ElementsAre("0"));
  EXPECT_THAT(named({"--reference", write("good", {})}), ElementsAre("1", "n0", "n1", "n2"));
  EXPECT_THAT(named({"--reference", write("other", {1, "ok", "T4"})}),
              ElementsAre(HasSubstr("no card here")));
  EXPECT_THAT(named({"--reference", write("part", {.complete = false})}),
              ElementsAre(HasSubstr("incomplete")));
}

TEST_F(Outliers, ACardsRowsMayComeFromSeveralFilesButOnlyOnce) {
  const std::string header = "suite,variant,params,time_us,host,gpu\n";
  EXPECT_THAT(named({scratch.write("more.csv", header + "banks,x,,1,n0,GPU-n0\n"), "--expect", "8"}),
              ElementsAre("0"));
  EXPECT_THAT(named({scratch.write("stale.csv", header + "copy,tuned,size=1,1,n0,GPU-n0\n")}),
              ElementsAre(HasSubstr("duplicate key")));
}

TEST_F(Outliers, ARowThatFewCardsHaveIsJudgedAmongThose) {
  const std::string extra = scratch.write("extra.csv",
                                          "suite,variant,params,time_us,host,gpu\n"
                                          "s,v,,10,n0,GPU-n0\ns,v,,12,n1,GPU-n1\ns,v,,10,n2,GPU-n2\n");
  EXPECT_THAT(named({extra}), ElementsAre("1", "n1"));
}

TEST_F(Outliers, RefusesUnlikeRunsAndNamelessCards) {
  EXPECT_THAT(named({scratch.write("bare.csv", "suite,variant,params,time_us\ns,v,,1\n")}),
              ElementsAre(HasSubstr("host and gpu")));
  nodes[3].cache = "warm";
  EXPECT_THAT(named(), ElementsAre(ContainsRegex("cache modes differ.*n3.csv")));
}

}  // namespace
}  // namespace gpumem::testing

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "support/program.hpp"
#include "support/results.hpp"

namespace gpumem::testing {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

const std::vector<std::string> kNoToolkit{"PATH=/nowhere", "CUDACXX=/nowhere/nvcc"};

Report trace_own(const std::string& config) {
  return results_of({"trace", "--config", source_path("tests/data/own/" + config)});
}

// Traces `variants` of gates.ptx, whose benchmark has the keys in `more`.
Report trace_ptx(const std::string& variants, const std::string& more = R"("grid": 4)",
                 std::vector<std::string> options = {}) {
  const Scratch scratch;
  const std::string config = fmt::format(
      R"({{"benchmarks": [{{"source": "{}", "buffers": {{"out": {{"dtype": "u32", "count": 32, "role": "out"}}}},
          "block": 32, "shared_bytes": 4096, "args": ["out", 1, 0], {}, "variants": [{}]}}]}})",
      source_path("tests/data/own/gates.ptx"), more, variants);
  options.insert(options.begin(), {"trace", "--config", scratch.write("config.json", config)});
  return results_of(options, kNoToolkit);
}

TEST(Trace, GivesTheCountsOfTheHardware) {
  const Report report = trace_own("right.json");
  expect_all_ok(report);
  EXPECT_EQ(expect_hardware_counts(report, "own"), report.rows.size());
  const LineTraffic& worst = report.row("staged").lines.at(0);
  EXPECT_EQ(worst.file, "staged_copy.cu");
  EXPECT_THAT(worst.text, HasSubstr("[threadIdx.x][threadIdx.y]"));
  EXPECT_EQ(worst.actual, 8 * worst.ideal);
}

TEST(Trace, FindsMistakesAndTheirLines) {
  const Report report = trace_own("mistakes.json");
  EXPECT_EQ(report.status, 1);
  EXPECT_EQ(report.row("right").status, Status::ok);
  for (const auto& [variant, cause] :
       {std::pair{"diagonal_only", "out\\[16\\] was not written"},
        {"no_barrier",
         "mistakes.cu:6: thread .0,2,0. .* thread .2,0,0. read at .*:20 > mistakes.cu:8 .* a race"},
        {"one_past_the_end", "mistakes.cu:25: .* out of bounds"}}) {
    EXPECT_EQ(report.row(variant).status, Status::wrong);
    EXPECT_THAT(report.row(variant).note, ContainsRegex(cause));
  }
  // A launch that could finish keeps its counts.
  EXPECT_EQ(report.row("no_barrier").figures["global_load_sectors"],
            report.row("right").figures["global_load_sectors"]);
  EXPECT_TRUE(report.row("diagonal_only").figures["global_load_sectors"]);
  EXPECT_FALSE(report.row("one_past_the_end").figures["global_load_sectors"]);
}

TEST(Trace, TakesFilesAsPeopleHaveThem) { expect_all_ok(trace_own("features.json")); }

TEST(Trace, TheCatalogAndPtxNeedNoToolkit) {
  expect_all_ok(results_of({"trace", "--suite", "copy", "--variant", "tuned"}, kNoToolkit));
  expect_all_ok(trace_ptx(R"({"kernel": "strided"})"));
  const Outcome cuda = gpumem({"trace", "--config", source_path("tests/data/own/mistakes.json")}, kNoToolkit);
  EXPECT_EQ(cuda.status, 2);
  EXPECT_THAT(cuda.err, HasSubstr("A .cu source needs the CUDA Toolkit"));
}

TEST(Trace, AGateBoundsTheExcessOfAnyOneRequest) {
  const Report report = trace_ptx(R"(
      {"kernel": "strided", "name": "clean"},
      {"kernel": "strided", "name": "conflicted", "args": ["out", 4, 2]},
      {"kernel": "strided", "name": "allowed", "args": ["out", 4, 2], "max_excess": 3})",
                                  R"("grid": 4, "max_excess": 2)");
  EXPECT_EQ(report.status, 1);
  EXPECT_EQ(report.row("clean").gate_passed, true);
  EXPECT_EQ(report.row("allowed").gate_passed, true);
  EXPECT_EQ(report.row("conflicted").gate_passed, false);
  EXPECT_THAT(report.row("conflicted").note, ContainsRegex("gates.ptx:2[45] has an excess of 3"));

  const Report ungated = trace_ptx(R"({"kernel": "strided", "args": ["out", 4, 2]})");
  EXPECT_EQ(ungated.status, 0);
  EXPECT_EQ(ungated.rows.at(0).gate_passed, std::nullopt);
}

TEST(Trace, AGateHoldsForACatalogSuiteToo) {
  const Scratch scratch;
  const std::string config = scratch.write(
      "config.json",
      R"({"benchmarks": [{"suite": "transpose", "params": {"shape": "64x64"}, "variants": ["tiled", "padded"],
          "max_excess": 0}]})");
  EXPECT_EQ(gpumem({"trace", "--config", config}).status, 1);
  EXPECT_EQ(gpumem({"trace", "--config", config, "--variant", "padded"}).status, 0);
  const std::string whole =
      scratch.write("whole.json", R"({"benchmarks": [{"suite": "copy", "max_excess": 0}]})");
  EXPECT_EQ(gpumem({"trace", "--config", whole}).status, 0);
}

TEST(Trace, ItTakesTheOptionsOfRunAndSaysThatTheyDoNothing) {
  const Report report =
      results_of({"trace", "--suite", "copy", "--variant", "tuned", "--cache", "warm", "--counters"});
  expect_all_ok(report);
  EXPECT_THAT(report.err, HasSubstr("mean nothing to a trace"));
}

TEST(Trace, AnUncoveredInstructionSkipsItsRowAndFailsItsGate) {
  const Report report = trace_ptx(R"({"kernel": "strided"}, {"kernel": "uncovered"})");
  EXPECT_EQ(report.status, 0);
  EXPECT_EQ(report.row("uncovered").status, Status::skipped);
  EXPECT_THAT(report.row("uncovered").note, HasSubstr("does not cover pmevent at gates.ptx:31"));
  EXPECT_FALSE(report.row("uncovered").figures["global_load_sectors"]);

  const Report gated = trace_ptx(R"({"kernel": "strided"}, {"kernel": "uncovered", "max_excess": 0})");
  EXPECT_EQ(gated.status, 1);
  EXPECT_THAT(gated.row("uncovered").note, HasSubstr("max_excess could not be checked"));
}

TEST(Trace, ABigGridIsSampledAndMarked) {
  const Report report = trace_ptx(R"({"kernel": "strided"})", R"("grid": 100000000)");
  EXPECT_EQ(report.status, 0);
  const Row& row = report.rows.at(0);
  EXPECT_EQ(row.status, Status::unchecked);
  EXPECT_TRUE(row.estimated);
  EXPECT_EQ(row.figures["global_store_sectors"], 400'000'000U);
  EXPECT_THAT(gpumem({"trace", "--suite", "copy", "--blocks", "2"}).out,
              AllOf(HasSubstr("~8192"), HasSubstr("--blocks all")));
}

TEST(Trace, AGatedKernelIsSampledOnlyWhenAsked) {
  const std::string variants = R"({"kernel": "strided", "grid": 1},
      {"kernel": "strided", "name": "gated", "probe": true, "args": ["out", 32, 345678], "max_excess": 0})";
  const std::string grid = R"("grid": 750000)";
  const Row asked = trace_ptx(variants, grid, {"--blocks", "3"}).row("gated");
  EXPECT_TRUE(asked.estimated);
  EXPECT_EQ(asked.gate_passed, true);

  const Row whole = trace_ptx(variants, grid).row("gated");
  EXPECT_FALSE(whole.estimated);
  EXPECT_EQ(whole.gate_passed, false);
}

TEST(Trace, AKernelThatNeverEndsStopsAtTheBudget) {
  const std::string variants = R"({"kernel": "strided"}, {"kernel": "endless"})";
  const Report report = trace_ptx(variants);
  EXPECT_EQ(report.status, 1);
  EXPECT_EQ(report.row("strided").status, Status::ok);
  EXPECT_EQ(report.row("endless").status, Status::failed);
  EXPECT_THAT(report.row("endless").note, ContainsRegex("gates.ptx:36: .* budget of 20000000 .*--budget"));
  EXPECT_THAT(trace_ptx(variants, R"("grid": 1)", {"--budget", "5000"}).row("endless").note,
              HasSubstr("budget of 5000 "));
}

TEST(Trace, TheArchitectureSetsTheLimitOfSharedMemory) {
  const auto row = [](const std::string& sm) {
    return trace_ptx(R"({"kernel": "strided", "shared_bytes": 102400})", R"("grid": 1)", {"--sm", sm})
        .rows.at(0);
  };
  EXPECT_EQ(row("80").status, Status::ok);
  EXPECT_EQ(row("sm_86").status, Status::skipped);
  EXPECT_THAT(row("8.6").note, HasSubstr("101376"));
}

TEST(Trace, OwnKernelsAreCompiledForTheArchitecture) {
  const Scratch scratch;
  scratch.write("k.cu",
                "__global__ void k(int* out) { out[threadIdx.x * (__CUDA_ARCH__ == 750 ? 8 : 1)] = 1; }");
  const std::string config = scratch.write("config.json", R"({"benchmarks": [{"source": "k.cu",
      "buffers": {"out": {"dtype": "i32", "count": 256, "role": "inout"}},
      "variants": [{"kernel": "k", "grid": 1, "block": 32, "args": ["out"]}]}]})");
  EXPECT_EQ(results_of({"trace", "--config", config, "--sm", "75"}).row("k").figures["global_store_sectors"],
            32U);
}

TEST(Trace, BadOptionsAreNamed) {
  for (const auto& [option, value, message] : {std::tuple{"--blocks", "0", "--blocks: "},
                                               {"--blocks", "most", "--blocks: "},
                                               {"--budget", "-1", "--budget: "},
                                               {"--sm", "91", "--sm: unknown compute capability '91'"}}) {
    const Outcome outcome = gpumem({"trace", option, value});
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }
}

TEST(Trace, NoOutputHasATimeOrABandwidth) {
  const std::vector<std::string> selection{"trace", "--suite", "copy",    "--suite",
                                           "banks", "--set",   "stride=2"};
  for (const Row& row : results_of(selection).rows) {
    EXPECT_FALSE(row.time_us || row.figures["gb_per_s"] || row.figures["percent_of_pin"] || row.speedup ||
                 row.figures["cycles"] || row.figures["bytes_per_cycle"] || row.figures["latency_ns"] ||
                 !row.samples_us.empty())
        << row.variant;
  }
  for (const std::string format : {"", "--markdown", "--html"}) {
    std::vector<std::string> arguments = selection;
    if (!format.empty()) arguments.insert(arguments.end(), {format, "-"});
    EXPECT_THAT(gpumem(arguments).out, AllOf(HasSubstr("uncoalesced"), Not(ContainsRegex("GB/s|µs|faster"))));
  }
}

}  // namespace
}  // namespace gpumem::testing

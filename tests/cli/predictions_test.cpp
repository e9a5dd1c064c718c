// `explain` and `layout`, as a user runs them.

#include "report/predictions.hpp"

#include <gmock/gmock.h>

#include "support/program.hpp"
#include "util/text.hpp"

namespace gpumem::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

// `line` is split at spaces.
Outcome run(const std::string& line) { return gpumem(split(line, ' ')); }

// With its line breaks undone, for finding sentences.
std::string prose(const std::string& line) { return join(split(run(line).out, '\n'), " "); }

TEST(Explain, DrawsWhoCollidesAndSaysWhy) {
  EXPECT_THAT(run("explain lane*72").out,
              AllOf(HasSubstr("Predicted: 8 wavefronts, ideal 1, excess 7; 8 cycles"),
                    HasSubstr("\n  2| 4  .  .  .  .  .  .  .  5  ."), Not(HasSubstr("Measured")),
                    Not(HasSubstr("\x1b"))));
  EXPECT_THAT(prose("explain lane*72"),
              HasSubstr("lanes 0,4,8,12,16,20,24,28 need 8 different words of bank 0"));
  EXPECT_THAT(prose("explain lane/2%4 --width 16"), AllOf(HasSubstr("lanes 16-31"), HasSubstr("lane^1")));
  EXPECT_THAT(prose("explain 7"), AllOf(HasSubstr(" 0+"), HasSubstr("{0-31}"), Not(HasSubstr("Cure"))));
  EXPECT_THAT(prose("explain lane+1 --space global"),
              AllOf(HasSubstr("5 sectors, ideal 4"), HasSubstr("28/32"), HasSubstr("start at byte 4")));
  EXPECT_THAT(prose("explain lane*2 --arch rdna3 --width 16"),
              AllOf(HasSubstr("lanes 0-3,20-23: 2-way"), HasSubstr("not a measurement")));
}

TEST(Explain, ComputesTheCure) {
  EXPECT_THAT(prose("explain lane*72"), HasSubstr("stride of 73 elements"));
  EXPECT_THAT(prose("explain lane%16*16+lane/16"), HasSubstr("stride of 18 elements"));
  EXPECT_THAT(prose("explain lane*64 --dtype f16 --op ldmatrix.x4"), HasSubstr("stride of 72 elements"));
  EXPECT_THAT(prose("explain lane*lane"), AllOf(HasSubstr("gpumem layout"), Not(HasSubstr("stride"))));
}

TEST(Explain, TakesAtomicsCopiesMatricesAndConstants) {
  EXPECT_THAT(prose("explain lane%4 --op atomic"),
              AllOf(HasSubstr("8 wavefronts, ideal 1"), HasSubstr("take turns"), HasSubstr("Combine")));
  EXPECT_THAT(prose("explain 0 --op atomic --space global"),
              AllOf(HasSubstr("32 sectors, ideal 1"), HasSubstr("take turns")));
  EXPECT_THAT(
      prose("explain lane%8+lane/8*9 --op cp.async --width 16"),
      AllOf(HasSubstr("10 wavefronts, ideal 4"), Not(HasSubstr("cycle")), HasSubstr("use a swizzle")));
  EXPECT_THAT(prose("explain lane%8+lane/8*9 --op cp.async.ca --width 16"),
              HasSubstr("4 wavefronts, ideal 4"));
  EXPECT_THAT(prose("explain lane*64 --dtype f16 --op stmatrix"),
              AllOf(HasSubstr("stmatrix.x4"), HasSubstr("32 wavefronts, ideal 4")));
  EXPECT_THAT(prose("explain lane*64 --dtype f16 --op ldmatrix.trans"),
              AllOf(HasSubstr("ldmatrix.x4.trans"), HasSubstr("stride of 72")));
  EXPECT_THAT(prose("explain lane --space constant"), HasSubstr("32 reads, ideal 1, excess 31; 64 cycles"));
  EXPECT_THAT(run("explain lane --space constant --op store").err, HasSubstr("constant memory has no store"));
}

TEST(Layout, KnowsThatPaddingSlowsACopyPastL1) {
  const std::string text = gpumem({"layout", "--tile", "64x64", "--dtype", "f16", "--access",
                                   "op=cp.async; width=16; row=4*k+lane/8; col=lane%8*8; k=0..15", "--access",
                                   "op=ldmatrix.trans; row=16*i+lane%16; col=16*j+lane/16*8; i=0..3; j=0..3"})
                               .out;
  EXPECT_THAT(text, ::testing::ContainsRegex(" 0 +8192  Swizzle<3,3,3>"));
  EXPECT_THAT(text, Not(::testing::ContainsRegex(" 0 +[0-9]+  padding")));
}

TEST(Explain, PicturesFitThePageAndHaveARowForEachUnitOfCost) {
  const auto check = [](model::Space space, model::Arch arch, int width, int stride) {
    const auto offset = [&](int lane) { return int64_t{lane} * stride / 2 * width; };
    const model::Explanation answer =
        model::explain(model::make_request(space, model::Op::load, width, offset, arch), arch, width);
    const std::string text = report::to_text(answer, {});
    for (const std::string& line : split(text, '\n')) EXPECT_LE(line.size(), 100U) << text;
    const int panels = arch == model::Arch::cdna4 ? 2 : 1;
    EXPECT_EQ(std::ranges::count(text, '|'), answer.cost.count * panels) << text;
  };
  for (const int stride : {0, 1, 2, 3, 64, 1 << 30}) {
    for (const int width : {1, 2, 4, 8, 16}) {
      for (const auto space : {model::Space::shared, model::Space::global, model::Space::local}) {
        check(space, model::Arch::nvidia, width, stride);
      }
      if (width >= 4) check(model::Space::shared, model::Arch::cdna4, width, stride);
    }
  }
}

TEST(Explain, MaxExcessMakesACheck) {
  const std::string line = "explain lane*pitch --dtype f16 --op ldmatrix.x4 --let ";
  EXPECT_EQ(run(line + "pitch=72 --max-excess 0").status, 0);
  EXPECT_EQ(run(line + "pitch=64 --max-excess 27").status, 1);
  EXPECT_EQ(run(line + "pitch=64 --max-excess 28").status, 0);
}

TEST(Explain, JsonGoesToStdoutAloneOrToAFile) {
  const std::string offsets = "--offsets=-1,0,128," + join(std::vector<std::string>(29, "-1"), ",");
  EXPECT_THAT(run("explain --width 16 --op store --json - " + offsets).out,
              AllOf(StartsWith("{"), HasSubstr(R"("wavefronts": 2,)"), HasSubstr(R"("ideal": 1,)"),
                    HasSubstr(R"("cycles": 4,)"), Not(HasSubstr("measured_cycles"))));
  const Scratch scratch;
  EXPECT_THAT(gpumem({"explain", "r*8", "--let", "r=lane/2", "--active", "r<3", "--space", "global", "--json",
                      scratch.path("a.json")})
                  .out,
              HasSubstr("6 lanes"));
  EXPECT_THAT(scratch.read("a.json"), HasSubstr(R"("sectors": 3,)"));
}

TEST(Predictions, AMeasurementStandsBesideThePrediction) {
  const model::Tile tile = model::parse_tile("32x32", DType::f32, {"row=lane; col=0"}, model::Arch::nvidia);
  model::LayoutRanking ranking = model::rank_layouts(tile);
  model::AccessCost& before = ranking.before->accesses[0];
  before.measured_cycles = 32.25;
  EXPECT_THAT(report::to_text(tile, ranking, {}), HasSubstr("32 cycles predicted, 32.25 measured"));
  EXPECT_THAT(report::to_json(tile, ranking), HasSubstr(R"("measured_cycles": 32.25)"));

  model::Explanation answer = model::explain(before.worst, model::Arch::nvidia, 4);
  answer.measured_cycles = 32.25;
  EXPECT_THAT(report::to_text(answer, {}), HasSubstr("32 cycles\nMeasured:  32.25 cycles"));
  EXPECT_THAT(report::to_json(answer), HasSubstr(R"("measured_cycles": 32.25)"));
}

TEST(LayoutCommand, PrintsTheCureOrSaysThereIsNone) {
  const std::string line = "layout --tile 32x32 --dtype f32 --access row=lane;col=k;k=0..31";
  EXPECT_THAT(prose(line), AllOf(HasSubstr("row*32 + (col ^ (row & 31))"), HasSubstr("Swizzle<5,0,5>{}"),
                                 HasSubstr("Row-major costs 992")));
  EXPECT_THAT(run(line + " --json -").out, AllOf(StartsWith("{"), HasSubstr(R"("index": "row*33 + col")")));
  // A column of whole vectors can reach only a quarter of the banks.
  EXPECT_THAT(prose(line + " --access op=store;width=16;row=lane;col=0"),
              HasSubstr("No conflict-free layout"));
}

TEST(Predictions, BadInputGetsItsCauseAndStatus2) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"explain", "give either an expression"},
      {"explain lane --offsets=0", "give either an expression"},
      {"explain lane*", "column 6"},
      {"explain 8/lane", "division by zero where lane=0"},
      {"explain lane-1", "lane 0 has the negative index -1"},
      {"explain lane<<57", "past the limit"},
      {"explain lane --dtype f16 --width 4", "lane 1 is misaligned"},
      {"explain lane --width 3", "not a width"},
      {"explain lane --op ldmatrix.x4", "needs --dtype"},
      {"explain lane --op lod", "did you mean 'load'?"},
      {"explain lane --let 3", "--let: '3' is not NAME=VALUE"},
      {"explain lane --active 0", "every lane is off"},
      {"explain lane --max-excess=-1", "--max-excess: -1 is out of range"},
      {"explain lane --arch gcn --width 8", "not known"},
      {"explain --offsets=0,4", "each of 32 lanes, not 2"},
      {"explain --offsets=-2", "out of range"},
      {"layout --tile 32x32", "at least one --access"},
      {"layout --tile 32 --access row=0;col=0", "write ROWSxCOLS"},
  };
  for (const auto& [line, cause] : cases) {
    const Outcome outcome = run(line);
    EXPECT_EQ(outcome.status, 2) << line;
    EXPECT_EQ(outcome.out, "") << line;
    EXPECT_THAT(outcome.err, HasSubstr(cause)) << line;
  }
}

}  // namespace
}  // namespace gpumem::testing

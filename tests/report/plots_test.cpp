#include "report/plots.hpp"

#include <gmock/gmock.h>

#include "report/axis.hpp"
#include "report/results.hpp"

namespace gpumem::report {
namespace {

using ::testing::ElementsAre;
using ::testing::Field;
using ::testing::HasSubstr;
using ::testing::Not;

Row streaming(const std::string& variant, const Params& params, double speedup = 1) {
  return {.suite = "any",
          .variant = variant,
          .params = params,
          .baseline = variant == "naive",
          .time_us = Estimate{1, 1, 1},
          .speedup = Estimate{speedup, speedup, speedup},
          .figures = {{"gb_per_s", 100 * speedup}}};
}

const std::vector<Series>& series_of(const Plot& plot) { return std::get<Sweep>(plot.marks).series; }

TEST(Plots, VariantsAtAPointGiveSpeedupBarsAndWrongOnesNone) {
  std::vector rows{streaming("naive", {{"n", "1"}}), streaming("tuned", {{"n", "1"}}, 5),
                   streaming("bad", {{"n", "1"}}, 9)};
  rows[2].status = Status::wrong;
  const std::vector<Plot> plots = plots_of(rows);
  ASSERT_EQ(plots.size(), 1U);
  EXPECT_EQ(plots[0].title, "Speedup over naive");
  EXPECT_THAT(std::get<std::vector<Bar>>(plots[0].marks),
              ElementsAre(Field(&Bar::is_baseline, true), Field(&Bar::text, "5.00× · 500 GB/s")));
}

TEST(Plots, ASweptSizeIsTheAxisInOrderOfMagnitude) {
  std::vector<Row> rows;
  for (const char* size : {"1GiB", "16KiB", "2MiB"})
    rows.emplace_back(streaming("chase", {{"size", size}, {"width", "4"}})).figures["latency_ns"] = 20;
  const std::vector<Plot> plots = plots_of(rows);
  ASSERT_EQ(plots.size(), 1U);
  EXPECT_EQ(plots[0].title, "Latency by size, ns");
  EXPECT_EQ(plots[0].caption, "width=4");
  const auto at = [](double x) { return Field(&Series::Point::x, x); };
  EXPECT_THAT(series_of(plots[0]).at(0).measured, ElementsAre(at(1 << 14), at(1 << 21), at(1 << 30)));
}

TEST(Plots, ManyLinesAreSplitByTheOtherParameter) {
  std::vector<Row> rows;
  for (const char* blocks : {"1", "2", "4", "8"}) {
    for (const char* fmas : {"0", "16", "64"}) {
      for (const char* variant : {"naive", "tuned"})
        rows.push_back(streaming(variant, {{"blocks", blocks}, {"fmas", fmas}}));
    }
  }
  const std::vector<Plot> plots = plots_of(rows);
  ASSERT_EQ(plots.size(), 3U);
  EXPECT_EQ(plots[1].title, "Bandwidth by blocks, GB/s");
  EXPECT_EQ(plots[1].caption, "fmas=16");
  EXPECT_THAT(series_of(plots[1]), ElementsAre(Field(&Series::name, "naive"), Field(&Series::name, "tuned")));
}

TEST(Plots, AProbeAsksForNoPlotOfItsOwn) {
  std::vector<Row> rows;
  for (const char* blocks : {"1", "2", "4"}) {
    rows.emplace_back(streaming("tuned", {{"blocks", blocks}})).figures["overlap_percent"] = 50;
    rows.emplace_back(streaming("load_only", {{"blocks", blocks}})).speedup.reset();
  }
  EXPECT_THAT(plots_of(rows), ElementsAre(Field(&Plot::title, "Overlap by blocks, %")));
}

TEST(Plots, PredictionsAreMarkedAsSuch) {
  Results results{.cache = "cold", .devices = {{}}, .summaries = {{"any"}}};
  for (const int stride : {1, 2, 4}) {
    results.rows.push_back({.suite = "any",
                            .params = {{"stride", std::to_string(stride)}},
                            .figures = {{"predicted_cycles", stride}}});
  }
  EXPECT_THAT(to_svg(results), HasSubstr("Predicted on the CPU, not measured"));
  for (Row& row : results.rows) row.figures["cycles"] = 3;
  EXPECT_THAT(to_svg(results), Not(HasSubstr("not measured")));
  EXPECT_THAT(to_svg(results), HasSubstr("dashes and rings: predicted"));
}

TEST(Plots, UsersTextStaysText) {
  const std::string name = "</text><img src=\"x\">&\xff";
  Results results{
      .host = name, .cache = "cold", .devices = {{.name = name}}, .summaries = {{name, "", name, name}}};
  results.rows = {streaming("naive", {{name, name}}), streaming(name, {{name, name}})};
  for (Row& row : results.rows) row.suite = row.note = name;
  for (const std::string& page : {to_html(results), to_svg(results)}) {
    EXPECT_THAT(page, HasSubstr("&lt;img src=&quot;x&quot;&gt;&amp;\uFFFD"));
    EXPECT_THAT(page, Not(HasSubstr("<img")));
  }
}

TEST(Axis, DoublingsAreLogarithmicAndStepsAreNot) {
  const Axis doublings = sweep_axis({{0}, {1}, {2}, {4}, {8}});
  EXPECT_EQ(doublings.scale, Axis::Scale::logarithmic);
  EXPECT_EQ(doublings.share(2), 0.5);
  EXPECT_EQ(sweep_axis({{1}, {2}, {3}, {4}}).scale, Axis::Scale::linear);
  EXPECT_EQ(sweep_axis({{1}, {4}, {16}, {32}, {33}}).share(32), 0.75);
}

TEST(Axis, ValuesAreShownFromZero) {
  const auto tick = [](const char* text) { return Field(&Axis::Tick::text, text); };
  EXPECT_THAT(value_axis(2800, 2950).ticks, ElementsAre(tick("0"), tick("1000"), tick("2000"), tick("3000")));
  EXPECT_THAT(value_axis(-30, 95).ticks, ElementsAre(tick("-50"), tick("0"), tick("50"), tick("100")));
  EXPECT_EQ(value_axis(0, 0).share(0), 0);
}

}  // namespace
}  // namespace gpumem::report

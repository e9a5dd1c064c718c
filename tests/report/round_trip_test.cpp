// Random results, written and read again.

#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "compare/card.hpp"
#include "report/results.hpp"
#include "results/result_file.hpp"
#include "support/errors.hpp"
#include "support/program.hpp"
#include "util/text.hpp"

namespace gpumem::testing {
namespace {

class RandomResults {
 public:
  explicit RandomResults(int seed) : random_(seed) {}

  Results make() {
    Results results{
        .version = "1", .host = "node", .method = "m", .cache = "cold", .complete = below(2) == 0};
    results.devices = {{.name = text(), .uuid = "GPU-1"}};
    results.summaries = {{text(), "GPU-1", text(), text()}};
    for (uint64_t i = 0, count = 1 + below(8); i < count; ++i) {
      const Estimate time = estimate();
      results.rows.push_back({.suite = results.summaries[0].suite,
                              .variant = "v" + std::to_string(i) + text(),
                              .params = {{"n", std::to_string(random_())}, {"word", without_spaces(text())}},
                              .status = static_cast<Status>(below(5)),
                              .note = text() + "\n" + text(),
                              .device = results.devices[0].name,
                              .gpu = "GPU-1",
                              .time_us = time,
                              .speedup = below(2) == 0 ? std::optional(estimate()) : std::nullopt,
                              .figures = {{"global_load_sectors", below(uint64_t{1} << 50)}},
                              .estimated = below(2) == 0,
                              .samples_us = {time.low, time.high}});
    }
    return results;
  }

 private:
  uint64_t below(uint64_t limit) { return random_() % limit; }

  // Of what JSON and CSV must escape.
  std::string text() {
    constexpr std::array kPieces{",", ";", "\"", "'", "\\", " ", "=", "|", "é", "µ", "<1>", "1.5", "null"};
    std::string text = "x";
    for (uint64_t pieces = below(6); pieces > 0; --pieces) text += kPieces[below(kPieces.size())];
    return text + "y";
  }

  Estimate estimate() {
    const double value = std::pow(10, static_cast<double>(below(16'000)) / 1000 - 6);
    return {value, value * 0.99, value * 1.02};
  }

  std::mt19937_64 random_;
};

// Files keep six digits.
void expect_near(const std::optional<Estimate>& read, const std::optional<Estimate>& written) {
  ASSERT_EQ(read.has_value(), written.has_value());
  for (const auto end : {&Estimate::value, &Estimate::low, &Estimate::high}) {
    if (written) {
      EXPECT_NEAR(*read.*end / *written.*end, 1, 1e-5);
    }
  }
}

void expect_same(const compare::Record& record, const Row& row) {
  EXPECT_EQ(std::tie(record.suite, record.variant, record.status, record.estimated),
            std::tie(row.suite, row.variant, row.status, row.estimated));
  EXPECT_EQ(record.point, format_params(row.params));
  if (!row.has_figures()) return;
  expect_near(record.time_us, row.time_us);
  expect_near(record.speedup, row.speedup);
  EXPECT_EQ(record.figures["global_load_sectors"], row.figures["global_load_sectors"]);
}

TEST(RoundTrip, JsonGivesBackWhatWasWritten) {
  for (int seed = 0; seed < 100; ++seed) {
    SCOPED_TRACE(seed);
    const Results written = RandomResults(seed).make();
    const Results read = parse_results(report::to_json(written));
    ASSERT_EQ(report::to_json(read), report::to_json(written));
    for (size_t i = 0; i < written.rows.size(); ++i) {
      const Row& row = read.rows.at(i);
      EXPECT_EQ(std::tie(row.params, row.note), std::tie(written.rows[i].params, written.rows[i].note));
      expect_near(row.time_us, written.rows[i].time_us);
    }
  }
}

TEST(RoundTrip, AFigureThatWouldPrintAsNanIsRefused) {
  for (const auto member : {&Row::time_us, &Row::speedup}) {
    for (const Estimate estimate : {Estimate{0, 0, 0}, Estimate{1, 1, 1e308}, Estimate{1e-320, 1, 1}}) {
      Results results = RandomResults(1).make();
      results.rows[0].*member = estimate;
      EXPECT_REJECTED(parse_results(report::to_json(results)), "which no run measures");
    }
  }
}

TEST(RoundTrip, TheGatesReadWhatWasWrittenInEitherFormat) {
  const Scratch scratch;
  for (int seed = 0; seed < 100; ++seed) {
    SCOPED_TRACE(seed);
    const Results written = RandomResults(seed).make();
    for (const auto render : {report::to_csv, report::to_json}) {
      const compare::Card card = compare::read_cards(scratch.write("file", render(written)), nullptr).at(0);
      EXPECT_EQ(std::tie(card.device, card.complete), std::tie(written.devices[0].name, written.complete));
      ASSERT_EQ(card.rows.size(), written.rows.size());
      for (const Row& row : written.rows) {
        const auto record = std::ranges::find(card.rows, row.variant, &compare::Record::variant);
        ASSERT_NE(record, card.rows.end()) << row.variant;
        expect_same(*record, row);
      }
    }
  }
}

}  // namespace
}  // namespace gpumem::testing

#include "support/results.hpp"

#include <fmt/format.h>
#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

#include "results/result_file.hpp"
#include "results/result_json.hpp"
#include "support/program.hpp"
#include "util/files.hpp"
#include "util/units.hpp"

namespace gpumem::testing {

const Row& Report::row(const std::string& variant) const {
  const auto found = std::ranges::find(rows, variant, &Row::variant);
  if (found == rows.end()) throw std::runtime_error("no row of " + variant + "; stderr: " + err);
  return *found;
}

const Row& Report::row(const std::string& suite, const std::string& variant) const {
  const auto found = std::ranges::find_if(
      rows, [&](const Row& row) { return row.suite == suite && row.variant == variant; });
  if (found == rows.end())
    throw std::runtime_error("no row of " + suite + " " + variant + "; stderr: " + err);
  return *found;
}

Report results_of(std::vector<std::string> arguments, const std::vector<std::string>& environment) {
  arguments.insert(arguments.end(), {"--json", "-"});
  const Outcome outcome = gpumem(arguments, environment);
  return {outcome.status, outcome.err,
          outcome.out.empty() ? std::vector<Row>() : Json::parse(outcome.out).get<Results>().rows};
}

void expect_all_ok(const Report& report) {
  EXPECT_EQ(report.status, 0) << report.err;
  EXPECT_FALSE(report.rows.empty());
  for (const Row& row : report.rows) {
    EXPECT_EQ(name_of(row.status), "ok")
        << row.suite << " " << row.variant << " " << format_params(row.params) << ": " << row.note;
  }
}

size_t expect_hardware_counts(const Report& report, const std::string& folder) {
  const std::vector<Row> counted =
      parse_result_file(read_file(source_path("tests/data/" + folder + "/h100-counts.csv"), kMiB),
                        [](std::string_view) { return true; })
          .results.rows;
  for (const Row& card : counted) {
    const auto row = std::ranges::find_if(report.rows, [&](const Row& each) {
      return each.suite == card.suite && each.variant == card.variant && each.params == card.params;
    });
    const std::string name = card.suite + " " + card.variant + " " + format_params(card.params);
    EXPECT_NE(row, report.rows.end()) << name;
    for (const Metric& metric : metrics_in(Metric::Group::traffic)) {
      if (row == report.rows.end() || !card.figures[metric]) continue;
      EXPECT_EQ(row->figures[metric], card.figures[metric]) << name << " " << metric.column;
    }
  }
  return counted.size();
}

}  // namespace gpumem::testing

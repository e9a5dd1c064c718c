#include "support/results.hpp"

#include <fmt/format.h>
#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

#include "util/files.hpp"
#include "results/result_json.hpp"
#include "util/units.hpp"
#include "support/program.hpp"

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

std::string counts_csv(const Report& report) {
  std::string csv;
  for (const Row& row : report.rows) {
    csv += row.suite + "," + row.variant;
    for (const Metric& metric : metrics_in(Metric::Group::traffic)) {
      if (metric.gate_rank == MetricId("local_sectors")->gate_rank) csv += fmt::format(",{:.0f}", row.figures[metric].value());
    }
    csv += "\n";
  }
  return csv;
}

void expect_hardware_counts(const Report& report) {
  const std::string expected = read_file(source_path("tests/data/own/h100-counts.csv"), kMiB);
  EXPECT_EQ(counts_csv(report), expected.substr(expected.find('\n') + 1));
}

}  // namespace gpumem::testing

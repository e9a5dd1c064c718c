#include "support/verdicts.hpp"

#include <gtest/gtest.h>

#include "support/program.hpp"

namespace gpumem::testing {
namespace {

bool has_its_outcome(const Row& row, bool traced) {
  const std::string outcome = row.variant.substr(0, row.variant.find('_'));
  const bool ok = row.status == Status::ok;
  if (outcome == "right") return ok && row.gate_passed != false;
  if (outcome == "buggy") return row.status == Status::wrong;
  if (outcome == "conflicted") return ok && (!traced || row.gate_passed == false);
  if (outcome == "unproven") return row.status == Status::unchecked && !row.speedup;
  if (outcome == "invalid") return !row.has_figures();
  if (outcome == "even") return ok && (traced || (row.speedup && std::abs(row.speedup->value - 1) < 0.5));
  return outcome == "any";
}

}  // namespace

Report expect_named_outcomes(const std::string& command, const std::string& name,
                             const std::vector<std::string>& options) {
  std::vector<std::string> arguments{
      command, "--config",
      source_path("tests/data/" + std::string(!name.contains('/') ? "verdicts/" : "") + name + ".json")};
  arguments.append_range(options);
  Report report = results_of(arguments);
  EXPECT_FALSE(report.rows.empty()) << report.err;
  for (const Row& row : report.rows) {
    EXPECT_TRUE(has_its_outcome(row, command == "trace"))
        << row.suite << " " << row.variant << " is " << name_of(row.status) << ": " << row.note;
  }
  return report;
}

}  // namespace gpumem::testing

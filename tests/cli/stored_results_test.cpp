// Files that a release wrote must open, whole, in every later one. Add to tests/data/format-*; never rewrite
// them.

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "support/program.hpp"
#include "util/files.hpp"
#include "util/units.hpp"

namespace gpumem::testing {
namespace {

std::string stored(const std::string& name) { return source_path("tests/data/format-1/" + name); }

TEST(StoredResults, ReportKeepsEveryValue) {
  for (const char* name : {"run.json", "trace.json"}) {
    const auto before = nlohmann::json::parse(read_file(stored(name), kMiB)).flatten();
    const auto after = nlohmann::json::parse(gpumem({"report", stored(name), "--json", "-"}).out).flatten();
    EXPECT_GT(before.size(), 100U);
    for (const auto& [path, value] : before.items()) EXPECT_EQ(after.at(path), value) << name << path;
  }
}

TEST(StoredResults, CompareFindsTheCsvEqualToTheJson) {
  const Outcome outcome = gpumem({"compare", stored("run.csv"), stored("run.json"), "--threshold", "0"});
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out, ::testing::HasSubstr("35 same"));
}

TEST(StoredResults, ATraceThatCountedTexturesAsLoadsIsStillTheSame) {
  const Scratch folder;
  const Outcome outcome = shell(
      folder, "gpumem trace --suite adjacent --variant texture --json new.json >&2 && gpumem compare '" +
                  stored("texture-trace.csv") + "' new.json");
  EXPECT_EQ(outcome.status, 0) << outcome.out;
  EXPECT_THAT(outcome.out, ::testing::ContainsRegex("[0-9] same\\."));
}

}  // namespace
}  // namespace gpumem::testing

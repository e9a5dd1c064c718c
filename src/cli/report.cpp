#include <algorithm>
#include <memory>
#include <set>

#include "cli/commands.hpp"
#include "cli/outputs.hpp"
#include "report/results.hpp"
#include "results/result_file.hpp"
#include "util/files.hpp"
#include "util/text.hpp"

namespace gpumem::cli {
namespace {

struct ReportOptions {
  std::optional<std::string> file;
  std::vector<std::string> suites, conditions;
  Outputs outputs{{{"--svg", "Write the plots alone, as one picture", report::to_svg}}};
};

// Keeps the rows for which `name_of` gives one of `wanted`, each of which some row must have.
void keep(std::vector<Row>& rows, const std::string& kind, const std::vector<std::string>& wanted,
          auto name_of) {
  if (wanted.empty()) return;
  std::set<std::string> known, kept;
  for (const Row& row : rows) known.insert(lowercase(name_of(row)));
  known.erase("");
  for (const std::string& name : wanted) {
    if (!known.contains(*kept.insert(lowercase(name)).first))
      throw InputError(unknown_name(kind, name, {known.begin(), known.end()}));
  }
  std::erase_if(rows, [&](const Row& row) { return !kept.contains(lowercase(name_of(row))); });
}

void keep_where(std::vector<Row>& rows, const std::string& condition) {
  const size_t equals = condition.find('=');
  if (equals == std::string::npos) throw InputError("write NAME=VALUE, as in dtype=f32");
  const std::string name = condition.substr(0, equals);
  keep(rows, name, split(condition.substr(equals + 1), ','),
       [&](const Row& row) { return row.params.contains(name) ? row.params.at(name) : ""; });
}

ExitStatus run(const ReportOptions& options) {
  if (!options.file) throw InputError("report takes a file that --json wrote: gpumem report FILE");
  std::string bytes = read_file(*options.file, kLargestResultFile);
  Results results = located(*options.file, [&] { return parse_results(std::move(bytes)); });

  std::vector<size_t> rows_before;
  rows_before.reserve(results.summaries.size());
  for (const Summary& summary : results.summaries) rows_before.push_back(results.rows_of(summary).size());
  located("--suite",
          [&] { keep(results.rows, "suite", options.suites, [](const Row& row) { return row.suite; }); });
  for (const std::string& condition : options.conditions)
    located("--where", [&] { keep_where(results.rows, condition); });
  // A finding may speak of any of its suite's rows.
  for (size_t i = 0; i < rows_before.size(); ++i) {
    if (results.rows_of(results.summaries[i]).size() < rows_before[i]) results.summaries[i].finding.clear();
  }
  std::erase_if(results.summaries, [&](const Summary& summary) { return results.rows_of(summary).empty(); });

  options.outputs.check(results, {*options.file});
  options.outputs.write(results);
  return ExitStatus::ok;
}

}  // namespace

Command report_command() {
  const auto options = std::make_shared<ReportOptions>();
  Command command{
      .name = "report",
      .summary = "Show saved results again, as a table, CSV, Markdown, HTML or plots",
      .examples = {"gpumem report results.json --html results.html",
                   "gpumem report results.json --suite transpose --where shape=8192x8192 --svg plot.svg"},
      .options = {{"file", "FILE", "What --json wrote", &options->file},
                  {"--suite", "NAME", "Only this suite; repeatable", &options->suites},
                  {"--where", "NAME=V1,V2", "Only rows with such a parameter; repeatable",
                   &options->conditions}},
      .run = [options] { return run(*options); }};
  command.options.append_range(options->outputs.options());
  return command;
}

}  // namespace gpumem::cli

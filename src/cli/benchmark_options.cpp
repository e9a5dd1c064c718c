#include "cli/benchmark_options.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "engine/run.hpp"
#include "engine/verifier.hpp"
#include "engine/worker.hpp"
#include "report/table.hpp"
#include "util/files.hpp"
#include "util/text.hpp"
#include "util/units.hpp"

namespace gpumem::cli {
namespace {

std::string describe_plan(const std::vector<Experiment>& plan, const Settings& settings, const Style& style) {
  report::Table table{.columns = {{"suite"}, {"point"}, {"memory", true}, {"variants"}}};
  size_t rows = 0;
  for (const Experiment& experiment : plan) {
    std::vector<std::string> names;
    for (const Variant& variant : experiment.variants) {
      if (variant.selected) names.push_back(variant.name);
    }
    rows += names.size();
    table.lines.push_back({{{experiment.suite},
                            {format_params(experiment.params)},
                            {describe_bytes(Verifier::bytes_needed(experiment))}},
                           {join(names, " ")}});
  }
  return fmt::format("{}\n{} at {}.{}\n", to_text(table, style), counted(rows, "row"),
                     counted(plan.size(), "point"),
                     settings.traced ? "" : " Default sizes follow the card; these are for 50 MiB of L2.");
}

// Shows progress, where stderr is a terminal, and warnings. It erases its line however the run ends.
class StatusLine {
 public:
  ~StatusLine() { show(""); }

  Listener listener(const std::string& card) const {
    const auto progress = [this, card](size_t done, size_t total, const std::string& what) {
      show(fmt::format("{}[{}/{}] {}", card, done + 1, total, what));
    };
    const auto warning = [this, card](const std::string& text) {
      show("");
      write_diagnostic(fmt::format("gpumem: {}{}\n", card, printable(text)));
    };
    return {progress, warning};
  }

 private:
  void show(const std::string& text) const {
    if (visible_) write_diagnostic(fmt::format("\r\x1b[K{:.78}", printable(text)));
  }

  bool visible_ = isatty(STDERR_FILENO) != 0;
};

engine::Outcome run_aloud(const Planner& planner, const Cards& cards) {
  const StatusLine line;
  const std::vector<Job> jobs = cards.jobs();
  std::vector<Assignment> assignments;
  assignments.reserve(jobs.size());
  for (const Job& job : jobs)
    assignments.push_back({job, line.listener(engine::card_label(assignments.size(), jobs.size()))});
  return engine::run(planner, std::move(assignments), cards.together);
}

}  // namespace

std::vector<Option> BenchmarkOptions::around(const std::vector<Option>& own) {
  std::vector<Option> options{
      {"--suite", "NAME", "A suite of 'gpumem list' or of the config; repeatable", &selection.suites},
      {"--config", "FILE", "A JSON config", &selection.config},
      {"--variant", "NAME", "Only this variant; repeatable", &selection.variants},
      {"--set", "NAME=V1,V2", "A parameter's values; repeatable", &selection.assignments}};
  options.append_range(own);
  options.push_back({"--seed", "N", "Of the random inputs (1)", &seed});
  options.push_back({"--dry-run", "", "Check and print the plan; needs no GPU", &dry_run});
  options.append_range(outputs.options());
  return options;
}

Config BenchmarkOptions::config() const {
  Config config = select(selection);
  if (seed) config.settings.seed = located("--seed", [&] { return parse_seed(*seed); });
  return config;
}

ExitStatus BenchmarkOptions::run(const Config& config, const Device& stand_in, const Cards& cards) const {
  Results expected = engine::start_results(config.settings);
  expected.devices = {stand_in};
  const auto check_outputs = [&](const std::vector<std::string>& inputs) { outputs.check(expected, inputs); };
  check_outputs(config.files);
  const InterruptGuard guard;  // it outlives the planner, whose folder must be removed
  const Planner planner(config, stand_in, check_outputs);
  if (dry_run) {
    const Style style = stdout_style();
    const std::string plan =
        text_from_child([&] { return describe_plan(planner.plan(stand_in), config.settings, style); });
    outputs.takes_stdout() ? fmt::print(stderr, "{}", plan) : write_output("-", plan);
    return ExitStatus::ok;
  }

  const auto [results, finished, setbacks] = run_aloud(planner, cards);
  // With nothing to show, an earlier result is worth more than an empty one.
  if (results.rows.empty()) throw std::runtime_error("nothing was measured: " + join(setbacks, "; "));
  outputs.write(results, finished);
  if (!results.complete) throw std::runtime_error("the run is incomplete: " + join(setbacks, "; "));
  return std::ranges::any_of(results.rows, &Row::is_failure) ? ExitStatus::failed : ExitStatus::ok;
}

Measurements supervise_aloud(const Job& job) { return supervise(job, StatusLine().listener("")); }

}  // namespace gpumem::cli

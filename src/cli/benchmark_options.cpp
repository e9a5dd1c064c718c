#include "cli/benchmark_options.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <climits>

#include "util/files.hpp"
#include "util/text.hpp"
#include "util/units.hpp"
#include "util/version.hpp"
#include "engine/cards.hpp"
#include "engine/plan.hpp"
#include "engine/schedule.hpp"
#include "engine/verifier.hpp"
#include "engine/worker.hpp"
#include "report/table.hpp"

namespace gpumem::cli {
namespace {

Results start_results(const Settings& settings) {
  std::array<char, HOST_NAME_MAX + 1> host{};
  gethostname(host.data(), HOST_NAME_MAX);
  return {.version = std::string(version()),
          .started = fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr))),
          .host = host.data(),
          .method = settings.traced ? kTraceMethod : kTimingMethod,
          .cache = settings.traced ? "" : name_of(settings.cache),
          .seed = settings.seed};
}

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

std::string card_label(size_t index, const std::vector<Job>& jobs) {
  return jobs.size() > 1 ? fmt::format("card {}: ", index) : "";
}

std::vector<Measurements> supervise_each_aloud(const std::vector<Job>& jobs, bool together) {
  // Erases the progress line however the run ends.
  struct StatusLine {
    bool visible = isatty(STDERR_FILENO) != 0;
    void show(const std::string& text) const {
      if (visible) write_diagnostic(fmt::format("\r\x1b[K{:.78}", printable(text)));
    }
    ~StatusLine() { write_diagnostic(visible ? "\r\x1b[K" : ""); }
  } line;

  std::vector<Assignment> assignments;
  for (const Job& job : jobs) {
    const std::string card = card_label(assignments.size(), jobs);
    const auto progress = [&line, card](size_t done, size_t total, const std::string& what) {
      line.show(fmt::format("{}[{}/{}] {}", card, done + 1, total, what));
    };
    const auto warning = [&line, card](const std::string& text) {
      line.show("");
      write_diagnostic(fmt::format("gpumem: {}{}\n", card, printable(text)));
    };
    assignments.push_back({job, {progress, warning}});
  }
  return supervise_all(assignments, together);
}

}  // namespace

std::vector<Option> BenchmarkOptions::around(const std::vector<Option>& own) {
  std::vector<Option> options{
      {"--suite", "NAME", "A suite of 'gpumem list' or of the config; repeatable", &selection.suites},
      {"--config", "FILE", "A JSON config", &selection.config},
      {"--variant", "NAME", "Only this variant; repeatable", &selection.variants},
      {"--set", "NAME=V1,V2", "A parameter's values; repeatable", &selection.assignments}};
  options.insert(options.end(), own.begin(), own.end());
  options.push_back({"--seed", "N", "Of the random inputs (1)", &seed});
  options.push_back({"--dry-run", "", "Check and print the plan; needs no GPU", &dry_run});
  std::ranges::copy(outputs.options(), std::back_inserter(options));
  return options;
}

Config BenchmarkOptions::config() const {
  Config config = select(selection);
  if (seed) config.settings.seed = located("--seed", [&] { return parse_seed(*seed); });
  return config;
}

ExitStatus BenchmarkOptions::carry_out(const Config& config, const Device& stand_in,
                                       const Cards& cards) const {
  Results results = start_results(config.settings);
  results.devices = {stand_in};
  outputs.check(results, config.files);
  const InterruptGuard guard;  // it outlives the planner, whose folder must be removed
  const Planner planner(config, stand_in);
  const auto plan_for = [&](const Device& device) {
    return planner.plan(device,
                        [&](const std::vector<std::string>& headers) { outputs.check(results, headers); });
  };
  if (dry_run) {
    const Style style = stdout_style();
    const std::string plan =
        text_from_child([&] { return describe_plan(plan_for(stand_in), config.settings, style); });
    outputs.takes_stdout() ? fmt::print(stderr, "{}", plan) : write_output("-", plan);
    return ExitStatus::ok;
  }

  std::vector<Job> jobs = cards.jobs();
  for (Job& job : jobs) {
    job.settings = config.settings;
    job.plan = plan_for;
  }
  std::vector<Measurements> measured = supervise_each_aloud(jobs, cards.together);

  results.devices.clear();
  std::set<std::string> finished;
  std::vector<std::string> setbacks;
  for (size_t i = 0; i < measured.size(); ++i) {
    auto& [device, rows, cut_short] = measured[i];
    cut_short.empty() ? void(finished.insert(device.uuid))
                      : setbacks.push_back(card_label(i, jobs) + cut_short);
    if (rows.empty()) continue;
    results.devices.push_back(device);
    std::ranges::move(summarise(config, rows), std::back_inserter(results.summaries));
    results.rows.insert(results.rows.end(), rows.begin(), rows.end());
  }
  results.complete = setbacks.empty();

  // With nothing to show, an earlier result is worth more than an empty one.
  if (results.rows.empty()) throw std::runtime_error("nothing was measured: " + join(setbacks, "; "));
  outputs.write(results, finished);
  if (!results.complete) throw std::runtime_error("the run is incomplete: " + join(setbacks, "; "));
  return std::ranges::any_of(results.rows, &Row::is_failure) ? ExitStatus::failed : ExitStatus::ok;
}

Measurements supervise_aloud(const Job& job) { return supervise_each_aloud({job}, false).front(); }

}  // namespace gpumem::cli

#pragma once

// What `compare` and `outliers` share: the rules, and the way from a verdict to outputs and an exit status.

#include "cli/command.hpp"
#include "cli/destinations.hpp"
#include "report/verdicts.hpp"

namespace gpumem::cli {

struct GateOptions {
  std::vector<std::string> files, thresholds;
  std::optional<std::string> metric, json, markdown;
  bool allow_missing = false, allow_inconclusive = false, allow_changed = false, every_row = false;

  // `own`, then the rules' options, then the outputs'.
  std::vector<Option> after(std::vector<Option> own) {
    own.insert(
        own.end(),
        {{"--threshold", "[SUITE[/VARIANT]=]PERCENT",
          "The change that counts (5); repeatable. Counts compare exactly", &thresholds},
         {"--metric", "COLUMN", "Judge by this; by default by time_us and cycles, or a trace's counts",
          &metric},
         {"--allow-missing", "", "A missing row passes", &allow_missing},
         {"--allow-inconclusive", "", "A slowdown whose intervals overlap passes", &allow_inconclusive},
         {"--allow-changed", "", "A row whose outputs have changed is judged as any other", &allow_changed},
         {"--all", "", "List every row, however many there are", &every_row},
         {"--json", "PATH", "Write JSON; - is stdout", &json},
         {"--markdown", "PATH", "Write Markdown", &markdown}});
    return own;
  }

  compare::Rules rules() const {
    compare::Rules rules{.allow_missing = allow_missing,
                         .allow_inconclusive = allow_inconclusive,
                         .allow_changed = allow_changed};
    if (metric) located("--metric", [&] { rules.set_metric(*metric); });
    for (const std::string& threshold : thresholds)
      located("--threshold", [&] { rules.set_threshold(threshold); });
    return rules;
  }

  ExitStatus conclude(const auto& verdict, const std::vector<std::string>& inputs) const {
    const auto on = [&](const report::Page& page) { return report::to_page(verdict, page, every_row); };
    std::vector<Destination> destinations;
    if (json) destinations.push_back({"--json", *json, [&] { return report::to_json(verdict); }});
    if (markdown)
      destinations.push_back({"--markdown", *markdown, [&] { return on(report::markdown_page()); }});
    check_destinations(destinations, inputs);
    deliver(destinations, [&] { return on(report::text_page(stdout_style())); });
    return verdict.passed() ? ExitStatus::ok : ExitStatus::failed;
  }
};

}  // namespace gpumem::cli

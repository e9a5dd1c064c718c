#include <memory>
#include <ranges>

#include "cli/commands.hpp"
#include "cli/gate_options.hpp"
#include "compare/card.hpp"
#include "util/units.hpp"

namespace gpumem::cli {
namespace {

struct OutliersOptions : GateOptions {
  std::vector<std::string> references;
  std::optional<std::string> expect;
};

std::vector<compare::Card> cards_in(const std::vector<std::string>& files, const compare::Rules& rules) {
  std::vector<compare::Card> cards;
  for (const std::string& file : files)
    cards.append_range(compare::read_cards(file, rules.metric) | std::views::as_rvalue);
  return cards;
}

ExitStatus run(const OutliersOptions& options) {
  if (options.files.empty()) throw InputError("outliers takes result files: gpumem outliers FILE...");
  const compare::Rules rules = options.rules();
  std::optional<size_t> expected;
  if (options.expect)
    expected = located("--expect", [&] { return parse_integer(*options.expect, 1, INT32_MAX); });

  const compare::Fleet fleet(cards_in(options.files, rules), cards_in(options.references, rules), rules,
                             expected);
  std::vector<std::string> inputs = options.files;
  inputs.append_range(options.references);
  return options.conclude(fleet, inputs);
}

}  // namespace

Command outliers_command() {
  const auto options = std::make_shared<OutliersOptions>();
  return {
      .name = "outliers",
      .summary = "Name the cards that fall short of their model's median, and exit with status 1 if any does",
      .examples = {"gpumem outliers results/*.json",
                   "gpumem outliers results/*.csv --expect 64 --reference known-good.json"},
      .options = options->after({{"files", "FILE", "Results as CSV or JSON", &options->files},
                                 {"--expect", "N", "Fail if the files hold fewer cards", &options->expect},
                                 {"--reference", "FILE", "Cards must also keep up with this one; repeatable",
                                  &options->references}}),
      .run = [options] { return run(*options); }};
}

}  // namespace gpumem::cli

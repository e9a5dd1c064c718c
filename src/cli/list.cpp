#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <ranges>

#include "cli/commands.hpp"
#include "report/table.hpp"
#include "suites/catalog.hpp"
#include "util/files.hpp"
#include "util/text.hpp"

namespace gpumem::cli {
namespace {

std::string describe(const Suite& suite, const Style& style) {
  report::Table parameters{.columns = {{"parameter"}, {""}}};
  for (const Parameter& parameter : suite.parameters) {
    const std::string defaults = join(parameter.defaults({}), ", ");
    parameters.lines.push_back(
        {{{parameter.name, Ink::cyan}}, {parameter.help + (defaults.empty() ? "" : " [" + defaults + "]")}});
  }
  report::Table variants{.columns = {{"variant"}, {""}}};
  for (const VariantInfo& variant : suite.variants) {
    variants.lines.push_back(
        {{{variant.name}},
         {variant.description + (variant.only_when_named ? " (runs only when named)" : "")}});
  }
  return fmt::format("{}{}{}\n",
                     style(Ink::bold, wrap(suite.name + ": " + suite.question, report::kPageWidth)),
                     to_text(parameters, style), to_text(variants, style));
}

ExitStatus list(const std::vector<std::string>& names) {
  std::vector<SuitePtr> suites = names.empty() ? catalog() : std::vector<SuitePtr>();
  suites.append_range(std::views::transform(names, catalog_suite));
  std::string text;
  for (const SuitePtr& suite : suites) text += describe(*suite, stdout_style());
  write_output("-",
               text +
                   "Defaults are in brackets. Default sizes follow the card; these are for 50 MiB of L2.\n"
                   "A trace has smaller ones, which 'gpumem trace --dry-run' shows.\n");
  return ExitStatus::ok;
}

}  // namespace

Command list_command() {
  const auto names = std::make_shared<std::vector<std::string>>();
  return {.name = "list",
          .summary = "Show the suites, their parameters and their variants",
          .examples = {"gpumem list", "gpumem list transpose"},
          .options = {{"suite", "NAME", "Only these suites", names.get()}},
          .run = [names] { return list(*names); }};
}

}  // namespace gpumem::cli

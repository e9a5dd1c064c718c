#include <future>
#include <memory>

#include "cli/commands.hpp"
#include "cli/gate_options.hpp"
#include "compare/card.hpp"

namespace gpumem::cli {
namespace {

ExitStatus run(const GateOptions& options) {
  if (options.files.size() != 2) throw InputError("compare takes two result files: gpumem compare OLD NEW");
  const compare::Rules rules = options.rules();
  auto reading = std::async(compare::read_cards, options.files[1], rules.metric);
  const std::vector<compare::Card> before = compare::read_cards(options.files[0], rules.metric);
  const std::vector<compare::Card> after = reading.get();
  return options.conclude(compare::compare(before, after, rules), options.files);
}

}  // namespace

Command compare_command() {
  const auto options = std::make_shared<GateOptions>();
  return {
      .name = "compare",
      .summary = "Compare two result files, and exit with status 1 on a regression",
      .examples = {"gpumem compare old.json new.json",
                   "gpumem compare old.csv new.csv --threshold 3 --threshold banks=1 --markdown comment.md",
                   "gpumem compare a100.json h100.json --metric speedup"},
      .options = options->after({{"files", "OLD NEW", "Results as CSV or JSON", &options->files}}),
      .run = [options] { return run(*options); }};
}

}  // namespace gpumem::cli

// Both readers of result files: the gates', of CSV and JSON, and the one behind `report`.

#include "report/results.hpp"

#include "compare/card.hpp"
#include "harness.hpp"
#include "results/result_file.hpp"

void gpumem::fuzz::exercise(const std::string& input) {
  allowing_refusal([&] { compare::read_cards(as_file(input), nullptr); });

  const Results results = parse_results(input);
  const std::string json = report::to_json(results);
  const std::string shown = report::to_text(results, {}) + report::to_csv(results) +
                            report::to_markdown(results) + report::to_html(results);
  for (const char* word : {"nan", "inf"}) {
    require(!shown.contains(word) || json.contains(word), "every figure is a number");
  }
}

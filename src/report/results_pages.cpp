#include <fmt/format.h>

#include <algorithm>

#include "report/html.hpp"
#include "report/page.hpp"
#include "report/plots.hpp"
#include "report/result_captions.hpp"
#include "report/result_tables.hpp"
#include "report/results.hpp"
#include "report/svg.hpp"
#include "util/error.hpp"
#include "util/lists.hpp"
#include "util/text.hpp"

namespace gpumem::report {
namespace {

// All that stands under a suite's heading.
using SuiteBody = std::function<std::string(const Page&, const Summary&, const std::vector<Row>&)>;

std::string tables_and_notes(const Page& page, const std::vector<Row>& rows) {
  std::vector<std::string> parts;
  for (const Table& table : tables_of(rows)) parts.push_back(page.table(table));
  parts.push_back(page.small_print(notes_of(rows)));
  return stack(parts);
}

std::string written_body(const Page& page, const Summary& summary, const std::vector<Row>& rows) {
  return stack({tables_and_notes(page, rows), page.paragraph(summary.finding, Ink::plain)});
}

// Where plots tell the story, the tables wait behind a click, unless something went wrong.
std::string illustrated_body(const Page& page, const Summary& summary, const std::vector<Row>& rows) {
  const auto drawings = each_of(plots_of(rows), inline_svg);
  const auto sources = each_of(source_tables_of(rows), page.table);
  const bool open = drawings.empty() || std::ranges::any_of(rows, &Row::is_failure);
  return stack({page.paragraph(summary.finding, Ink::plain), html_gallery(drawings),
                html_details("Figures of " + counted(rows.size(), "row"), tables_and_notes(page, rows), open),
                html_details("Every source line that touches memory", stack(sources), false)});
}

std::string outcome(const Page& page, const Results& results) {
  const bool fine = results.complete && std::ranges::none_of(results.rows, &Row::is_failure);
  return page.paragraph(tally(results), fine ? Ink::green : Ink::red);
}

std::string fill(const Page& page, const Results& results, const SuiteBody& body) {
  std::vector<std::string> parts;
  for (const Device& device : results.devices) {
    parts.push_back(page.title(describe(device, results)));
    for (const Summary& summary : results.summaries) {
      if (summary.gpu != device.uuid) continue;
      parts.push_back(page.heading(summary.suite, summary.question));
      std::vector<Row> rows = results.rows_of(summary);
      for (Row& row : rows) {
        if (!device.pin_gb_per_s())
          row.figures["percent_of_pin"].reset();  // a saved file may hold a share of a false rate
      }
      parts.push_back(body(page, summary, rows));
    }
  }
  parts.push_back(page.small_print(legend_of(results.rows)));
  return stack(parts);
}

std::string written(const Page& page, const Results& results) {
  return stack({fill(page, results, written_body), outcome(page, results)});
}

}  // namespace

std::string to_text(const Results& results, const Style& style) { return written(text_page(style), results); }

std::string to_markdown(const Results& results) { return written(markdown_page(), results); }

std::string to_html(const Results& results) {
  const Page page = html_page();
  const std::string origin =
      fmt::format("gpumem {} on {}, {}", results.version, results.host, results.started);
  return html_document(origin, page.paragraph(origin, Ink::dim) + outcome(page, results),
                       fill(page, results, illustrated_body));
}

std::string to_svg(const Results& results) {
  std::vector<Plot> plots;
  for (const Summary& summary : results.summaries) {
    const auto device = std::ranges::find(results.devices, summary.gpu, &Device::uuid);
    for (Plot& plot : plots_of(results.rows_of(summary))) {
      plot.title = summary.suite + ": " + plot.title;
      plot.source = identify(*device, results);
      plots.push_back(std::move(plot));
    }
  }
  if (plots.empty())
    throw InputError("there is nothing to plot: that takes two rows with figures in one suite");
  return svg_document(plots);
}

}  // namespace gpumem::report

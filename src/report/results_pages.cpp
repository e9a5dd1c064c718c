#include <fmt/format.h>

#include <algorithm>

#include "core/text.hpp"
#include "report/result_tables.hpp"
#include "report/results.hpp"

namespace gpumem::report {
namespace {

// How one format writes each part of the page.
struct Page {
  std::function<std::string(const std::string&)> card;
  std::function<std::string(const Summary&)> heading;
  std::function<std::string(const Table&)> table;
  std::function<std::string(const std::string&, Ink)> paragraph;
  std::function<std::string(const std::vector<std::string>&)> small_print;
};

std::string fill(const Page& page, const Results& results) {
  std::vector<std::string> blocks;
  for (const Device& device : results.devices) {
    blocks.push_back(page.card(describe(device, results)));
    for (const Summary& summary : results.summaries) {
      if (summary.gpu != device.uuid) continue;
      const std::vector<Row> rows = results.rows_of(summary);
      blocks.push_back(page.heading(summary));
      for (const Table& table : tables_of(rows)) blocks.push_back(page.table(table));
      blocks.push_back(page.small_print(notes_of(rows)));
      blocks.push_back(page.paragraph(summary.finding, Ink::plain));
    }
  }
  blocks.push_back(page.small_print(legend_of(results.rows)));
  const bool fine = results.complete && std::ranges::none_of(results.rows, &Row::is_failure);
  blocks.push_back(page.paragraph(tally(results), fine ? Ink::green : Ink::red));
  std::erase(blocks, "");
  return join(blocks, "\n");
}

}  // namespace

std::string to_text(const Results& results, const Style& style) {
  const auto paragraph = [&](const std::string& text, Ink ink) {
    return style(ink, wrap(printable(text), kPageWidth));
  };
  return fill({.card = [&](const std::string& text) { return paragraph(text, Ink::bold); },
               .heading =
                   [&](const Summary& summary) {
                     return paragraph(summary.suite + ": " + summary.question, Ink::bold);
                   },
               .table = [&](const Table& table) { return to_text(table, style); },
               .paragraph = paragraph,
               .small_print =
                   [&](const std::vector<std::string>& lines) {
                     std::string text;
                     for (const std::string& line : lines) text += paragraph(line, Ink::dim);
                     return text;
                   }},
              results);
}

std::string to_markdown(const Results& results) {
  return fill({.card = [](const std::string& text) { return "# " + escape_markdown(text) + "\n"; },
               .heading =
                   [](const Summary& summary) {
                     return fmt::format("## {}\n\n{}\n", escape_markdown(summary.suite),
                                        escape_markdown(summary.question));
                   },
               .table = [](const Table& table) { return to_markdown(table); },
               .paragraph = [](const std::string& text,
                               Ink) { return text.empty() ? "" : escape_markdown(text) + "\n"; },
               .small_print =
                   [](const std::vector<std::string>& lines) {
                     std::string text;
                     for (const std::string& line : lines) text += "- " + escape_markdown(line) + "\n";
                     return text;
                   }},
              results);
}

}  // namespace gpumem::report

#include "report/html.hpp"

#include <fmt/format.h>

#include "report/markup.hpp"
#include "report/svg.hpp"
#include "util/text.hpp"

namespace gpumem::report {
namespace {

constexpr std::string_view kStyle = R"(
body { margin: 0 auto; max-width: 84rem; padding: 1rem clamp(.75rem, 3vw, 2rem) 3rem; background: var(--paper);
  color: var(--ink); font: 1rem/1.5 system-ui, sans-serif; overflow-wrap: anywhere }
header { display: flex; flex-wrap: wrap; justify-content: space-between; column-gap: 2rem; font-size: .875rem }
header p { margin: 0; font-weight: 600 }
h1 { font-size: 1.375rem; line-height: 1.3; margin: 1.5rem 0 0 }
h2 { font-size: 1.25rem; margin: 2rem 0 0; padding-top: 1.25rem; border-top: 1px solid var(--rule) }
h2 + p { margin-top: 0; font-style: italic }
p, ul { max-width: 54rem }
ul { padding-left: 1.25rem; font-size: .875rem }
.gallery { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(100%, 23rem), 1fr)); gap: 1rem;
  align-items: start; margin: 1rem 0 }
.gallery svg { width: 100%; max-width: 34rem; height: auto }
summary { cursor: pointer; color: var(--c0); padding: .25rem 0 }
.scroll { overflow-x: auto; margin: .5rem 0 1.25rem }
table { border-collapse: collapse; font-size: .875rem; font-variant-numeric: tabular-nums; white-space: nowrap }
caption { text-align: left; font-weight: 600; padding: .25rem .5rem }
th, td { padding: .2rem .5rem; text-align: left; border-top: 1px solid var(--rule) }
th { color: var(--dim); background: var(--panel) }
.number { text-align: right }
.remark { white-space: normal; min-width: 16rem }
.source { border: 0; padding: 0 .5rem .3rem 1.5rem; font-family: ui-monospace, monospace;
  white-space: normal }
.dim { color: var(--dim) } .good { color: var(--good) } .bad { color: var(--bad) } .warn { color: var(--warn) }
)";

std::string class_of(Ink ink) {
  switch (ink) {
    case Ink::dim: return "dim";
    case Ink::green: return "good";
    case Ink::red: return "bad";
    case Ink::yellow: return "warn";
    default: return "";
  }
}

std::string element(std::string_view tag, const Cell& cell, const std::string& classes = "",
                    size_t columns = 1) {
  const std::string all(trim(classes + " " + class_of(cell.ink)));
  return fmt::format("<{0}{1}{2}>{3}</{0}>", tag, all.empty() ? "" : " class=\"" + all + "\"",
                     columns > 1 ? fmt::format(" colspan=\"{}\"", columns) : "", escape_markup(cell.text));
}

std::string html_table(const Table& table) {
  const auto alignment = [&](size_t column) { return table.columns[column].numeric ? "number" : ""; };
  std::string html = "<div class=\"scroll\"><table>";
  if (!table.caption.empty()) html += element("caption", {table.caption});
  html += "\n<tr>";
  for (size_t i = 0; i < table.columns.size(); ++i)
    html += element("th", {table.columns[i].title}, alignment(i));
  for (const Table::Line& line : table.lines) {
    html += "</tr>\n<tr>";
    for (size_t i = 0; i < line.cells.size(); ++i) html += element("td", line.cells[i], alignment(i));
    if (const size_t rest = table.columns.size() - line.cells.size(); rest > 0)
      html += element("td", line.remark, line.cells.empty() ? "source" : "remark", rest);
  }
  return html + "</tr>\n</table></div>\n";
}

std::string paragraph(const std::string& text, Ink ink) {
  return text.empty() ? "" : element("p", {text, ink}) + "\n";
}

std::string list(const std::vector<std::string>& lines) {
  std::string items;
  for (const std::string& line : lines) items += element("li", {line}) + "\n";
  return items.empty() ? "" : "<ul class=\"dim\">\n" + items + "</ul>\n";
}

}  // namespace

Page html_page() {
  return {
      .title = [](const std::string& text) { return element("h1", {text}) + "\n"; },
      .heading = [](const std::string& name,
                    const std::string& about) { return element("h2", {name}) + paragraph(about, Ink::dim); },
      .table = html_table,
      .paragraph = paragraph,
      .small_print = list};
}

std::string html_gallery(const std::vector<std::string>& drawings) {
  return drawings.empty() ? "" : "<div class=\"gallery\">\n" + join(drawings, "") + "</div>\n";
}

std::string html_details(const std::string& summary, const std::string& markup, bool open) {
  if (markup.empty()) return "";
  return fmt::format("<details{}>{}\n{}</details>\n", open ? " open" : "", element("summary", {summary}),
                     markup);
}

std::string html_document(const std::string& title, const std::string& header, const std::string& main) {
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
{}
<style>{}{}{}</style>
</head>
<body>
<header>
{}</header>
<main>
{}</main>
</body>
</html>
)",
                     element("title", {title}), kPalette, kStyle, plot_style(), header, main);
}

}  // namespace gpumem::report

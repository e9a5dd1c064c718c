#include "report/page.hpp"

#include <fmt/format.h>

#include "util/text.hpp"

namespace gpumem::report {

Page text_page(const Style& style) {
  const auto paragraph = [style](const std::string& text, Ink ink) {
    return style(ink, wrap(printable(text), kPageWidth));
  };
  return {.title = [=](const std::string& text) { return paragraph(text, Ink::bold); },
          .heading = [=](const std::string& name,
                         const std::string& about) { return paragraph(name + ": " + about, Ink::bold); },
          .table = [style](const Table& table) { return to_text(table, style); },
          .paragraph = paragraph,
          .small_print =
              [=](const std::vector<std::string>& lines) {
                std::string text;
                for (const std::string& line : lines) text += paragraph(line, Ink::dim);
                return text;
              }};
}

Page markdown_page() {
  return {.title = [](const std::string& text) { return "# " + escape_markdown(text) + "\n"; },
          .heading =
              [](const std::string& name, const std::string& about) {
                return fmt::format("## {}\n\n{}\n", escape_markdown(name), escape_markdown(about));
              },
          .table = [](const Table& table) { return to_markdown(table); },
          .paragraph = [](const std::string& text,
                          Ink) { return text.empty() ? "" : escape_markdown(text) + "\n"; },
          .small_print =
              [](const std::vector<std::string>& lines) {
                std::string text;
                for (const std::string& line : lines) text += "- " + escape_markdown(line) + "\n";
                return text;
              }};
}

std::string stack(std::vector<std::string> parts) {
  std::erase(parts, "");
  return join(parts, "\n");
}

}  // namespace gpumem::report

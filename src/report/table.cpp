#include "report/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "util/text.hpp"

namespace gpumem::report {
namespace {

constexpr size_t kGap = 2;

std::vector<size_t> column_widths(const Table& table) {
  std::vector<size_t> widths(table.columns.size());
  for (size_t i = 0; i < widths.size(); ++i) widths[i] = width_of(table.columns[i].title);
  for (const Table::Line& line : table.lines) {
    for (size_t i = 0; i < line.cells.size(); ++i)
      widths[i] = std::max(widths[i], width_of(line.cells[i].text));
  }
  return widths;
}

std::string point_of(const Table& table, const Table::Line& line) {
  std::vector<std::string> pairs;
  for (size_t i = 0; i < table.point_columns; ++i) {
    if (!line.cells[i].text.empty()) pairs.push_back(table.columns[i].title + "=" + line.cells[i].text);
  }
  return printable(join(pairs, " "));
}

class TextLayout {
 public:
  TextLayout(const Table& table, const Style& style)
      : table_(table), style_(style), widths_(column_widths(table)) {
    const size_t total = std::accumulate(widths_.begin(), widths_.end(), kGap * widths_.size());
    first_ = total > kPageWidth ? table.point_columns : 0;
  }

  bool has_headings() const { return first_ > 0; }

  std::string operator()(const Table::Line& line) const {
    std::string text;
    size_t column = 0;  // where the next cell starts
    size_t written = 0;
    for (size_t i = first_; i < line.cells.size(); ++i) {
      const Cell& cell = line.cells[i];
      column += kGap + widths_[i];
      if (cell.text.empty()) continue;
      const size_t start = column - (table_.columns[i].numeric ? width_of(cell.text) : widths_[i]);
      text += std::string(start - written, ' ') + style_(cell.ink, printable(cell.text));
      written = start + width_of(cell.text);
    }
    if (line.remark.text.empty()) return text + "\n";
    const std::string indent(column + kGap, ' ');
    const std::string remark = wrap(printable(line.remark.text), std::max(kPageWidth, column + 40), indent);
    return text + style_(line.remark.ink, remark.substr(written, remark.size() - written - 1)) + "\n";
  }

 private:
  const Table& table_;
  const Style& style_;
  std::vector<size_t> widths_;
  size_t first_;
};

}  // namespace

std::string plus_minus(const Estimate& estimate) {
  return fmt::format("±{:.1f}%", 100 * estimate.uncertainty());
}

std::string to_text(const Table& table, const Style& style) {
  const TextLayout lay_out(table, style);
  Table::Line titles;
  for (const Table::Column& column : table.columns) titles.cells.push_back({column.title, Ink::dim});
  std::string text =
      table.caption.empty() ? "" : style(Ink::cyan, wrap(printable(table.caption), kPageWidth));
  text += lay_out(titles);

  std::string point;
  for (Table::Line line : table.lines) {
    if (line.cells.empty()) {
      constexpr size_t kLongestQuotation = 6 * kPageWidth;
      text += style(
          line.remark.ink,
          wrap(fmt::format("{:.{}}", printable(line.remark.text), kLongestQuotation), kPageWidth, "      "));
      continue;
    }
    const std::string previous = std::exchange(point, point_of(table, line));
    if (point == previous) {
      std::fill_n(line.cells.begin(), table.point_columns, Cell{});
    } else if (lay_out.has_headings()) {
      text += style(Ink::cyan, point) + "\n";
    }
    text += lay_out(line);
  }
  return text;
}

std::string escape_markdown(const std::string& text) {
  constexpr std::string_view kSpecial = "\\`*_[]<>|&~$!#@";
  std::string escaped;
  for (const char c : printable(text)) {
    if (kSpecial.contains(c)) escaped += '\\';
    escaped += c;
  }
  return escaped;
}

std::string to_markdown(const Table& table) {
  std::string titles = "|";
  std::string rule = "|";
  for (const Table::Column& column : table.columns) {
    titles += fmt::format(" {} |", escape_markdown(column.title));
    rule += column.numeric ? "--:|" : "---|";
  }
  std::string text = table.caption.empty() ? "" : escape_markdown(table.caption) + "\n\n";
  text += titles + "\n" + rule + "\n";
  for (const Table::Line& line : table.lines) {
    text += "|";
    for (size_t i = 0; i < table.columns.size(); ++i) {
      const Cell cell = i < line.cells.size() ? line.cells[i] : i == line.cells.size() ? line.remark : Cell{};
      text += fmt::format(" {} |", escape_markdown(cell.text));
    }
    text += "\n";
  }
  return text;
}

}  // namespace gpumem::report

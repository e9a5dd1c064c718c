#include "results/csv.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <deque>
#include <string>
#include <vector>

#include "results/spreadsheet_numbers.hpp"
#include "util/error.hpp"
#include "util/text.hpp"

namespace gpumem {
namespace {

using Fields = std::vector<std::string_view>;

// RFC 4180, with any separator and any line ending.
class CsvLines {
 public:
  CsvLines(std::string_view text, char separator) : text_(text), separator_(separator) {}

  char separator() const { return separator_; }
  bool at_end() const { return at_ >= text_.size(); }
  size_t line() const { return line_; }  // on which the last fields began
  bool left_a_quote_open() const { return quote_is_open_; }

  // They last until the next call.
  const Fields& next() {
    fields_.clear();
    unescaped_.clear();
    line_ = next_line_++;
    do fields_.push_back(field());
    while (take(separator_));
    take('\r');
    take('\n');
    return fields_;
  }

 private:
  bool take(char c) {
    if (at_end() || text_[at_] != c) return false;
    ++at_;
    return true;
  }

  std::string_view field() {
    while (take(' ')) {
    }
    if (!take('"')) return unquoted();
    std::string& text = unescaped_.emplace_back();
    quote_is_open_ = true;
    while (quote_is_open_ && !at_end()) {
      const char c = text_[at_++];
      quote_is_open_ = c != '"' || take('"');
      if (quote_is_open_) text += c;
      if (c == '\n') ++next_line_;
    }
    return trim(text += unquoted());
  }

  std::string_view unquoted() {
    const size_t start = at_;
    size_t end = start;
    while (end < text_.size() && text_[end] != separator_ && text_[end] != '\n' && text_[end] != '\r') ++end;
    at_ = end;
    while (end > start && (text_[end - 1] == ' ' || text_[end - 1] == '\t')) --end;
    return text_.substr(start, end - start);
  }

  std::string_view text_;
  char separator_;
  size_t at_ = 0;
  size_t line_ = 0;
  size_t next_line_ = 1;
  bool quote_is_open_ = false;
  Fields fields_;
  std::deque<std::string> unescaped_;
};

// "Time us" is time_us.
std::string column_titled(std::string_view title) {
  std::string name = lowercase(title);
  std::ranges::replace_if(name, [](char c) { return c == ' ' || c == '-'; }, '_');
  return name;
}

bool has_title(const Fields& fields, std::string_view column) {
  return std::ranges::contains(fields, column, column_titled);
}

// Finds the header, whatever stands above it, and learns the separator from it. Gives the lines that follow
// it.
CsvLines skip_to_header(std::string_view text, std::vector<std::string>& titles) {
  constexpr size_t kMostLinesAbove = 100;
  for (const char separator : {',', ';', '\t', '|'}) {
    for (CsvLines lines(text, separator); !lines.at_end() && lines.line() <= kMostLinesAbove;) {
      const Fields& fields = lines.next();
      if (!has_title(fields, "suite") || !has_title(fields, "variant")) continue;
      if (!has_title(fields, "params"))
        throw InputError(fmt::format("line {}: the header has no 'params' column", lines.line()));
      titles.assign(fields.begin(), fields.end());
      return lines;
    }
  }
  throw InputError(
      "not a result file: it is not JSON, and no line names the columns suite, variant and params");
}

class Sheet {
 public:
  Sheet(std::string_view text, const ColumnFilter& wanted) : rows_(skip_to_header(text, titles_)) {
    for (size_t i = 0; i < titles_.size(); ++i) {
      const std::string name = column_titled(titles_[i]);
      if (name.empty() || !wanted(name)) continue;
      if (std::ranges::contains(columns_, name, &Column::name))
        throw InputError(fmt::format("line {}: two columns are named '{}'", rows_.line(), name));
      const auto* metric =
          std::ranges::find_if(kMetrics, [&](const Metric& each) { return each.has_column(name); });
      const bool is_metric = metric != kMetrics.end();
      columns_.push_back({name, i, is_metric || name == "seed" || name == "format",
                          is_metric && metric->kind == Metric::Kind::count});
    }
  }

  // Only all of a file's numbers together tell what 1,234 means.
  char decimal_mark() const {
    NumberReader numbers(rows_.separator() == ';' ? ',' : '.');
    for_each_row([&](const Fields& fields, size_t line) {
      for (const Column& column : columns_) {
        if (column.is_number) numbers.read(fields[column.field], line);
      }
    });
    return numbers.decimal_mark();
  }

  void read(const std::function<void(const Json&, size_t line)>& take) const {
    NumberReader numbers(decimal_mark());
    for_each_row([&](const Fields& fields, size_t line) {
      Json row = Json::object();
      for (const Column& column : columns_) {
        const std::string_view cell = column.field < fields.size() ? fields[column.field] : "";
        if (cell.empty()) continue;
        const std::optional<double> number = column.is_number ? numbers.read(cell, line) : std::nullopt;
        if (number && column.is_count && cell.find_first_of("eE") != std::string_view::npos)
          throw InputError(
              fmt::format("line {}: {} is '{}', but a count needs all its digits", line, column.name, cell));
        row[column.name] = number ? Json(*number) : Json(cell);
      }
      take(row, line);
    });
  }

 private:
  struct Column {
    std::string name;
    size_t field;
    bool is_number, is_count;
  };

  // A header comes again where files were joined end to end, and may start with a byte order mark.
  bool is_header(const Fields& fields, size_t line) const {
    constexpr size_t kTelling = 3;
    if (fields.size() < kTelling ||
        !std::equal(fields.begin() + 1, fields.begin() + kTelling, titles_.begin() + 1) ||
        !fields[0].ends_with(titles_[0]))
      return false;
    if (std::equal(fields.begin() + 1, fields.end(), titles_.begin() + 1, titles_.end())) return true;
    throw InputError(
        fmt::format("line {}: a second header, with other columns; give such files apart", line));
  }

  void for_each_row(const auto& visit) const {
    for (CsvLines lines = rows_; !lines.at_end();) {
      const Fields& fields = lines.next();
      if (lines.left_a_quote_open())
        throw InputError(fmt::format("line {}: a quote is never closed", lines.line()));
      if (std::ranges::all_of(fields, &std::string_view::empty) || is_header(fields, lines.line())) continue;
      check_length(fields, lines.line());
      visit(fields, lines.line());
    }
  }

  void check_length(const Fields& fields, size_t line) const {
    const auto excess = fields.begin() + static_cast<ptrdiff_t>(std::min(fields.size(), titles_.size()));
    const auto is_there = [&](const Column& column) {
      return column.field < fields.size() || column.name == "note";
    };
    if (std::all_of(excess, fields.end(), std::mem_fn(&std::string_view::empty)) &&
        std::ranges::all_of(columns_, is_there))
      return;
    throw InputError(fmt::format(
        "line {}: {} under a header of {}; {}", line, counted(fields.size(), "cell"), titles_.size(),
        fields.size() < titles_.size() ? "is the file cut off?"
                                       : "put quotes around a cell that holds the separator"));
  }

  std::vector<std::string> titles_;
  CsvLines rows_;
  std::vector<Column> columns_;
};

}  // namespace

void read_csv(std::string_view text, const ColumnFilter& wanted,
              const std::function<void(const Json& row, size_t line)>& take) {
  Sheet(text, wanted).read(take);
}

}  // namespace gpumem

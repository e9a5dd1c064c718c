#include <fmt/format.h>

#include <deque>
#include <string>
#include <vector>

#include "compare/cells.hpp"
#include "util/error.hpp"
#include "util/text.hpp"

namespace gpumem::compare {
namespace {

using Fields = std::vector<std::string_view>;

// RFC 4180, with any separator and any line ending.
class CsvLines {
 public:
  CsvLines(std::string_view text, char separator) : text_(text), separator_(separator) {}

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
std::optional<size_t> column_titled(std::string_view title) {
  std::string name = lowercase(title);
  std::ranges::replace_if(name, [](char c) { return c == ' ' || c == '-'; }, '_');
  return find_column(name);
}

bool has_title(const Fields& fields, Column column) {
  return std::ranges::any_of(fields, [&](auto title) { return column_titled(title) == column.index; });
}

// Leaves `lines` just after the header.
std::optional<Fields> find_header(CsvLines& lines) {
  constexpr size_t kMostLinesAbove = 100;
  while (!lines.at_end() && lines.line() <= kMostLinesAbove) {
    const Fields& fields = lines.next();
    if (has_title(fields, "suite") && has_title(fields, "variant")) return fields;
  }
  return std::nullopt;
}

class Header {
 public:
  Header(const Fields& titles, size_t line) : titles_(titles.begin(), titles.end()) {
    for (size_t i = 0; i < titles.size(); ++i) {
      const std::optional<size_t> column = column_titled(titles[i]);
      if (!column) continue;
      if (std::ranges::count(places_, *column, &Place::column) > 0)
        throw InputError(fmt::format("line {}: two columns are named '{}'", line, kColumns[*column]));
      places_.push_back({i, *column});
    }
    if (!has_title(titles, "params"))
      throw InputError(fmt::format("line {}: the header has no 'params' column", line));
  }

  // As where files were joined end to end.
  bool is_repeated_by(const Fields& fields) const { return std::ranges::equal(fields, titles_); }

  Cells cells_of(const Fields& fields, size_t line) const {
    const auto excess = fields.begin() + static_cast<ptrdiff_t>(std::min(fields.size(), titles_.size()));
    bool fits = std::all_of(excess, fields.end(), std::mem_fn(&std::string_view::empty));
    Cells cells{.line = line};
    for (const auto [field, column] : places_) {
      if (field < fields.size()) cells.text[column] = fields[field];
      fits &= field < fields.size() || column == Column("note").index;
    }
    if (fits) return cells;
    throw InputError(fmt::format(
        "line {}: {} under a header of {}; {}", line, counted(fields.size(), "cell"), titles_.size(),
        fields.size() < titles_.size() ? "is the file cut off?"
                                       : "put quotes around a cell that holds the separator"));
  }

 private:
  struct Place {
    size_t field, column;
  };
  std::vector<std::string> titles_;
  std::vector<Place> places_;
};

}  // namespace

char csv_separator(std::string_view text) {
  for (const char separator : {',', ';', '\t', '|'}) {
    if (CsvLines lines(text, separator); find_header(lines)) return separator;
  }
  throw InputError(
      "not a result file: it is not JSON, and no line names the columns suite, variant and params");
}

void scan_csv(std::string_view text, const TakeCells& take_row) {
  CsvLines lines(text, csv_separator(text));
  const Fields titles = find_header(lines).value();
  const Header header(titles, lines.line());
  while (!lines.at_end()) {
    const Fields& fields = lines.next();
    if (lines.left_a_quote_open())
      throw InputError(fmt::format("line {}: a quote is never closed", lines.line()));
    if (std::ranges::all_of(fields, &std::string_view::empty) || header.is_repeated_by(fields)) continue;
    take_row(header.cells_of(fields, lines.line()));
  }
}

}  // namespace gpumem::compare

// Takes rows as the parser meets them, so that a large file never becomes a tree in memory.

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <string>

#include "compare/cells.hpp"
#include "util/error.hpp"

namespace gpumem::compare {
namespace {

using Json = nlohmann::json;

// Walks the text for the parser, and counts the lines that it passes.
struct LineCounter {
  using iterator_category = std::input_iterator_tag;
  using value_type = char;
  using difference_type = std::ptrdiff_t;
  using pointer = const char*;
  using reference = const char&;

  const char* at;
  size_t* line;

  reference operator*() const { return *at; }
  LineCounter& operator++() {
    *line += *at++ == '\n' ? 1 : 0;
    return *this;
  }
  bool operator==(const LineCounter& other) const { return at == other.at; }
};

// The members of one object, as the text of cells.
struct Members {
  std::array<std::string, kColumns.size()> text;
  size_t line = 1;

  Cells cells() const {
    Cells cells{.line = line};
    std::ranges::copy(text, cells.text.begin());
    return cells;
  }
};

class RowScanner final : public Json::json_sax_t {
 public:
  RowScanner(const TakeCells& take_row, const TakeCells& take_run)
      : take_row_(take_row), take_run_(take_run) {}

  size_t line = 1;

  bool null() override { return value("null", ""); }
  bool boolean(bool truth) override { return literal(truth ? "true" : "false"); }
  bool number_integer(int64_t number) override { return literal(fmt::format_int(number).c_str()); }
  bool number_unsigned(uint64_t number) override { return literal(fmt::format_int(number).c_str()); }
  bool number_float(double /*number*/, const std::string& digits) override { return literal(digits); }
  bool string(std::string& text) override { return value(is_copying() ? Json(text).dump() : "", text); }
  bool binary(Json::binary_t& /*bytes*/) override { return false; }
  bool start_object(size_t /*size*/) override { return open('{'); }
  bool end_object() override { return close('}'); }
  bool start_array(size_t /*size*/) override { return open('['); }
  bool end_array() override { return close(']'); }

  bool key(std::string& name) override {
    if (depth_ == 1) in_results_ = name == "results";
    if (depth_ <= depth_of_members()) {
      column_ = find_column(name);
      if (column_) cell().clear();
    } else if (is_copying()) {
      copy(Json(name).dump() + ":");
    } else if (column_) {
      cell().append(cell().empty() ? "" : " ").append(name).append("=");
    }
    return true;
  }

  bool parse_error(size_t /*position*/, const std::string& /*token*/, const Json::exception& error) override {
    const std::string_view what = error.what();
    const bool is_cut_off = what.find("unexpected end of input") != std::string_view::npos ||
                            what.find("missing closing quote") != std::string_view::npos;
    fail(is_cut_off ? "the JSON is cut off"
                    : fmt::format("not valid JSON: {:.200}", what.substr(what.find(": ") + 2)));
  }

 private:
  static constexpr int kRowDepth = 3;  // in the file's object, in its list of results, in a row
  static constexpr int kDeepest = 64;

  [[noreturn]] void fail(std::string_view cause) const {
    throw InputError(fmt::format("line {}: {}", line, cause));
  }

  int depth_of_members() const { return in_results_ ? kRowDepth : 1; }
  std::string& cell() { return (in_results_ ? row_ : run_).text[*column_]; }

  // The outputs' cell holds JSON text, as it does in CSV.
  bool is_copying() const { return column_ == Column("outputs").index; }
  void copy(std::string_view json) {
    const bool follows_value =
        !cell().empty() && std::string_view("[{:").find(cell().back()) == std::string_view::npos;
    cell().append(follows_value && json != "]" && json != "}" ? "," : "").append(json);
  }

  bool literal(std::string_view text) { return value(text, text); }

  bool value(std::string_view as_json, std::string_view text) {
    if (depth_ < depth_of_members()) fail("expected a list of rows under \"results\"");
    if (is_copying()) {
      copy(as_json);
    } else if (column_) {
      cell().append(text).append(column_ == Column("flags").index ? " " : "");
    }
    return true;
  }

  bool open(char bracket) {
    if (++depth_ > kDeepest) fail(fmt::format("nested more than {} deep", kDeepest));
    if (depth_ <= depth_of_members()) {
      if (depth_ == 2) take_run_(run_.cells());  // a newer format may lay its results out in another way
      if (bracket != (depth_ == 2 ? '[' : '{')) fail("expected a list of rows under \"results\"");
      for (std::string& text : row_.text) text.clear();
      row_.line = line;
      column_.reset();
    } else if (is_copying()) {
      copy({&bracket, 1});
    } else if (column_ && (depth_ > depth_of_members() + 1 ||
                           column_ != (bracket == '{' ? Column("params") : Column("flags")).index)) {
      fail(fmt::format("{} must be text, a number, true, false or null", kColumns[*column_]));
    }
    return true;
  }

  bool close(char bracket) {
    if (depth_ > depth_of_members() && is_copying()) copy({&bracket, 1});
    if (in_results_ && depth_ == kRowDepth) take_row_(row_.cells());
    if (depth_ == 2) in_results_ = false;
    if (--depth_ == 0) take_run_(run_.cells());
    return true;
  }

  const TakeCells& take_row_;
  const TakeCells& take_run_;
  Members run_, row_;
  int depth_ = 0;
  bool in_results_ = false;
  std::optional<size_t> column_;  // of the member that is being read
};

}  // namespace

void scan_json(std::string_view text, const TakeCells& take_row, const TakeCells& take_run) {
  RowScanner scanner(take_row, take_run);
  Json::sax_parse(LineCounter{text.begin(), &scanner.line}, LineCounter{text.end(), &scanner.line}, &scanner);
}

}  // namespace gpumem::compare

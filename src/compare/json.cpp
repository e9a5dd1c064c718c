// Walks the text in place. A file of 100,000 rows has five million members, most of no interest here, and a
// general parser spends seconds on converting them.

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <deque>
#include <string>
#include <vector>

#include "compare/cells.hpp"
#include "core/error.hpp"

namespace gpumem::compare {
namespace {

// What numbers, true, false and null are made of.
constexpr auto kInLiteral = [] {
  std::array<bool, 256> table{};
  for (const unsigned char c : std::string_view("0123456789+-.Eaeflnrstu")) table[c] = true;
  return table;
}();

class JsonCursor {
 public:
  explicit JsonCursor(std::string_view text) : at_(text.begin()), end_(text.end()) {}

  size_t line() const { return line_; }

  // The next character that is not a space; zero at the end.
  char peek() {
    for (; at_ != end_; ++at_) {
      if (*at_ > ' ' || (*at_ != ' ' && *at_ != '\n' && *at_ != '\r' && *at_ != '\t')) return *at_;
      if (*at_ == '\n') ++line_;
    }
    return 0;
  }

  // `visit` is given each name, and must pass over its value. A right `guess` of the name saves reading it.
  void members(auto visit, auto guess) {
    sequence('{', '}', [&] { visit(name(guess())); });
  }
  void members(auto visit) {
    members(visit, [] { return std::string_view(); });
  }
  void elements(auto visit) { sequence('[', ']', visit); }

  // The text of a string, a number or a boolean. Null is empty.
  std::string_view scalar() {
    if (peek() == '"') return string();
    const char* start = at_;
    at_ = std::find_if(start, end_, [](unsigned char c) { return !kInLiteral[c]; });
    if (at_ == start) fail("text, a number, true, false or null");
    const std::string_view literal(start, at_);
    return literal == "null" ? std::string_view() : literal;
  }

  void skip(int depth = 0) {
    constexpr int kDeepest = 64;
    if (depth > kDeepest) fail("less nesting");
    switch (peek()) {
      case '{': return members([&](auto) { skip(depth + 1); });
      case '[': return elements([&] { skip(depth + 1); });
      default: scalar();
    }
  }

  void finish() {
    if (peek(); at_ != end_) fail("the end of the file");
  }

 private:
  [[noreturn]] void fail(const char* expected) const {
    if (at_ == end_) throw InputError(fmt::format("line {}: the JSON is cut off", line_));
    const std::string_view found(at_, std::min(std::find(at_, end_, '\n') - at_, ptrdiff_t{20}));
    throw InputError(fmt::format("line {}: expected {}, but found '{}'", line_, expected, found));
  }

  bool take(char c) {
    if (peek() != c) return false;
    ++at_;
    return true;
  }
  void expect(char c) {
    if (!take(c)) fail(std::array{'\'', c, '\'', '\0'}.data());
  }

  void sequence(char open, char close, auto visit) {
    expect(open);
    if (take(close)) return;
    do visit();
    while (take(','));
    expect(close);
  }

  std::string_view name(std::string_view guess) {
    const auto size = static_cast<ptrdiff_t>(guess.size());
    const bool right = peek() == '"' && end_ - at_ > size + 1 && at_[size + 1] == '"' &&
                       std::string_view(at_ + 1, guess.size()) == guess;
    if (right) at_ += size + 2;
    const std::string_view found = right ? guess : string();
    expect(':');
    return found;
  }

  std::string_view string() {
    expect('"');
    const char* start = at_;
    const char* end = start;
    bool escaped = false;
    for (; end != end_ && *end != '"'; ++end) {
      if (*end != '\\' || end + 1 == end_) continue;
      escaped = true;
      ++end;
    }
    at_ = end;
    expect('"');
    if (!escaped) return {start, end};
    const auto decoded = nlohmann::json::parse(start - 1, at_, nullptr, false);
    if (!decoded.is_string()) throw InputError(fmt::format("line {}: a string is not valid JSON", line_));
    return decoded_.emplace_back(decoded.get<std::string>());
  }

  const char* at_;
  const char* end_;
  size_t line_ = 1;
  std::deque<std::string> decoded_;
};

class RowScanner {
 public:
  explicit RowScanner(JsonCursor& json) : json_(json) {}

  Cells next() {
    json_.peek();
    Cells cells{.line = json_.line()};
    size_t position = 0;
    const auto visit = [&](std::string_view name) {
      Member& member = last_row_[position++];
      if (member.name.data() != name.data()) member = {name, find_column(name)};
      if (!member.column) return json_.skip();
      cells.text[*member.column] = value_in(*member.column);
    };
    json_.members(visit, [&] {
      return (position < last_row_.size() ? last_row_[position] : last_row_.emplace_back()).name;
    });
    return cells;
  }

 private:
  struct Member {
    std::string_view name;
    std::optional<size_t> column;
  };

  std::string_view value_in(size_t column) {
    if (column == Column("params").index && json_.peek() == '{') return params();
    if (column == Column("flags").index && json_.peek() == '[') return flags();
    return json_.scalar();
  }

  std::string_view flags() {
    flags_.clear();
    json_.elements([&] { flags_.append(json_.scalar()).append(" "); });
    return flags_;
  }

  std::string_view params() {
    params_.clear();
    json_.members([&](std::string_view name) {
      params_.append(params_.empty() ? "" : " ").append(name).append("=").append(json_.scalar());
    });
    return params_;
  }

  JsonCursor& json_;
  std::vector<Member> last_row_;  // the next nearly always has the same names in the same order
  std::string params_, flags_;
};

}  // namespace

void scan_json(std::string_view text, const TakeCells& take_row, const TakeCells& take_run) {
  JsonCursor json(text);
  RowScanner rows(json);
  Cells run{.line = 1};
  json.members([&](std::string_view name) {
    if (name == "results") {
      take_run(run);
      json.elements([&] { take_row(rows.next()); });
    } else if (const std::optional<size_t> column = find_column(name)) {
      run.text[*column] = json.scalar();
    } else {
      json.skip();
    }
  });
  json.finish();
  take_run(run);
}

}  // namespace gpumem::compare

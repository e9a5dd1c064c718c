#include "results/result_file.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <set>

#include "util/error.hpp"
#include "util/text.hpp"
#include "util/unicode.hpp"

namespace gpumem {
namespace {

bool is_json(std::string_view text) { return trim(text).starts_with('{'); }

// Of a file or of a row.
void check_format(const Json& object) {
  const auto format = object.find("format");
  if (format == object.end() || format->is_null() || *format == kResultFormat ||
      *format == std::to_string(kResultFormat))
    return;
  throw InputError(fmt::format(
      "the results are of format {:.20}, and this gpumem reads format {}{}",
      format->is_number() ? fmt::to_string(format->get<double>()) : json_line(*format), kResultFormat,
      format->is_number() && *format > kResultFormat ? "; use a newer gpumem" : ""));
}

void add_row(ResultFile& file, const Json& row, std::string place) {
  located(place, [&] {
    check_format(row);
    row.get_to(file.results.rows.emplace_back());
    row.get_to(file.origins.emplace_back().conditions);
  });
  file.origins.back().place = std::move(place);
}

// Takes each row as the parser completes it, so that a large file never becomes one tree in memory.
class RowTaker {
 public:
  RowTaker(ResultFile& file, const ColumnFilter& wanted) : file_(file), wanted_(wanted) {}

  // Says whether the value is to stay in the tree.
  bool operator()(int depth, Json::parse_event_t event, const Json& value) {
    using Event = Json::parse_event_t;
    constexpr int kDeepest = 64;  // copying a tree recurses
    if (depth >= kDeepest) throw InputError(fmt::format("nested more than {} deep", kDeepest));
    if (depth == 1 && event == Event::key) return is_known(member_ = value);
    if (depth > 0 && !is_known(member_)) return false;
    if (depth == 1 && event == Event::value && member_ == "format") check_format({{"format", value}});
    if (member_ != "results") return true;
    if (depth == 3 && event == Event::key) return wanted_(value.get_ref<const std::string&>());
    if (depth != 2 || event != Event::object_end) return true;
    add_row(file_, value, fmt::format("results[{}]", file_.origins.size()));
    return false;
  }

 private:
  // Other members are dropped at once, since the parser takes quadratic time to keep a large one.
  static bool is_known(const std::string& member) {
    static const Json kEmpty = Results();
    return kEmpty.contains(member);
  }

  ResultFile& file_;
  const ColumnFilter& wanted_;
  std::string member_;  // of the file's object
};

[[noreturn]] void refuse(const Json::exception& error) {
  const std::string_view what = error.what();
  const bool is_cut_off = what.contains("unexpected end of input") || what.contains("missing closing quote");
  const size_t line = what.find("line ");
  throw InputError(fmt::format(
      "{}{}",
      line == std::string_view::npos ? ""
                                     : fmt::format("{}: ", what.substr(line, what.find(',', line) - line)),
      is_cut_off ? "the JSON is cut off"
                 : fmt::format("not valid JSON: {:.200}", what.substr(what.find(": ") + 2))));
}

void read_json(std::string_view text, const ColumnFilter& wanted, ResultFile& file) try {
  const Json rest = Json::parse(text, RowTaker(file, wanted));
  if (rest.contains("results") && rest["results"] != Json::array())
    throw InputError(R"(expected a list of rows under "results")");
  rest.get_to(file.results);

  // What the file says of its run holds for the rows that do not say it themselves.
  const auto run = rest.get<Conditions>();
  for (auto& [place, own] : file.origins) {
    for (std::string Conditions::* field : {&Conditions::host, &Conditions::cache, &Conditions::method}) {
      if ((own.*field).empty()) own.*field = run.*field;
    }
    if (!own.seed) own.seed = run.seed;
    own.complete &= run.complete;
  }
} catch (const Json::exception& error) {
  refuse(error);
}

}  // namespace

ResultFile parse_result_file(std::string bytes, const ColumnFilter& wanted) {
  const std::string text = decoded(std::move(bytes));
  if (trim(text).empty()) throw InputError("the file is empty");
  ResultFile file;
  if (is_json(text)) {
    read_json(text, wanted, file);
  } else {
    read_csv(text, wanted,
             [&](const Json& row, size_t line) { add_row(file, row, fmt::format("line {}", line)); });
  }
  if (file.results.rows.empty()) throw InputError("it holds no result rows");
  return file;
}

Results parse_results(std::string bytes) {
  std::string text = decoded(std::move(bytes));
  if (!is_json(text)) throw InputError("not a result file that --json wrote (a CSV holds too little)");
  Results results = parse_result_file(std::move(text), [](std::string_view) { return true; }).results;
  std::set<std::pair<std::string, std::string>> described;
  for (const Summary& summary : results.summaries) {
    if (std::ranges::contains(results.devices, summary.gpu, &Device::uuid))
      described.emplace(summary.suite, summary.gpu);
  }
  for (const Row& row : results.rows) {
    if (!described.contains({row.suite, row.gpu}))
      throw InputError(fmt::format(R"(a row of '{}' has no entry under "suites" or "devices")", row.suite));
  }
  return results;
}

}  // namespace gpumem

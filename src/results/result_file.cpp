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

// Builds the tree from the parser's events, but takes each row out as it ends, so that a large file never
// becomes one tree in memory. Unknown members, unwanted columns and a row's nulls are never built.
class RowTaker final : public Json::json_sax_t {
 public:
  RowTaker(Json& rest, ResultFile& file, const ColumnFilter& wanted)
      : rest_(rest), file_(file), wanted_(wanted) {}

  bool null() override { return is_in_row() || scalar(nullptr); }
  bool boolean(bool value) override { return scalar(value); }
  bool number_integer(int64_t value) override { return scalar(value); }
  bool number_unsigned(uint64_t value) override { return scalar(value); }
  bool number_float(double value, const std::string& /*text*/) override { return scalar(value); }
  bool string(std::string& value) override { return scalar(value); }
  bool binary(binary_t& value) override { return scalar(value); }
  bool start_object(size_t /*size*/) override { return open(Json::value_t::object); }
  bool start_array(size_t /*size*/) override { return open(Json::value_t::array); }
  bool end_array() override { return open_.pop_back(), true; }

  bool key(std::string& name) override {
    static const Json kKnown = Results();
    if (open_.size() == 1) is_in_results_ = name == "results";
    is_key_wanted_ = open_.size() == 1 ? kKnown.contains(name) : !is_in_row() || wanted_(name);
    if (is_key_wanted_) key_ = name;
    return true;
  }

  bool end_object() override {
    if (is_in_row() && open_[1]->is_array()) {
      add_row(file_, *open_.back(), fmt::format("results[{}]", file_.origins.size()));
      open_[1]->get_ref<Json::array_t&>().pop_back();
    }
    return open_.pop_back(), true;
  }

  bool parse_error(size_t /*at*/, const std::string& /*token*/, const Json::exception& error) override {
    refuse(error);
  }

 private:
  bool is_in_row() const { return is_in_results_ && open_.size() == 3; }

  // Where the next value goes; null if it is dropped.
  Json* next_place() {
    if (open_.empty()) return &rest_;
    Json* parent = open_.back();
    if (parent == nullptr) return nullptr;
    if (parent->is_array()) return &parent->emplace_back();
    // An object in place of the list of rows is refused whatever it holds.
    if (is_in_results_ && open_.size() == 2) return nullptr;
    return is_key_wanted_ ? &(*parent)[key_] : nullptr;
  }

  bool scalar(const auto& value) {
    Json* place = next_place();
    if (place == nullptr) return true;
    *place = value;
    if (open_.size() == 1 && key_ == "format") check_format(rest_);
    return true;
  }

  bool open(Json::value_t kind) {
    constexpr size_t kDeepest = 64;  // copying a tree recurses
    if (open_.size() >= kDeepest) throw InputError(fmt::format("nested more than {} deep", kDeepest));
    if (Json* place = open_.emplace_back(next_place())) *place = Json(kind);
    return true;
  }

  Json& rest_;
  ResultFile& file_;
  const ColumnFilter& wanted_;
  std::vector<Json*> open_;  // the objects and arrays around the next value; null for one that is dropped
  std::string key_;
  bool is_key_wanted_ = false;
  bool is_in_results_ = false;
};

void read_json(std::string_view text, const ColumnFilter& wanted, ResultFile& file) try {
  Json rest;
  RowTaker taker(rest, file, wanted);
  Json::sax_parse(text, &taker);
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

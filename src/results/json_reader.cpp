#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>

#include "results/fields.hpp"
#include "results/result_json.hpp"
#include "results/spreadsheet_numbers.hpp"
#include "util/error.hpp"
#include "util/text.hpp"
#include "util/unicode.hpp"

namespace gpumem {
namespace {

// A value of the wrong kind. Whoever knows the field's name makes an InputError of it.
struct Misfit {
  const char* problem;
};

std::string text_of(const Json& json) {
  if (json.is_structured()) throw Misfit{"not text, a number, true, false or null"};
  return json.is_string() ? json.get<std::string>() : json.dump();
}

double number_of(const Json& json) {
  const std::optional<double> number = json.is_number() ? json.get<double>() : plain_number(text_of(json));
  if (!number) throw Misfit{"not a number"};
  return *number;
}

// Spreadsheets write booleans in their user's language.
bool truth_of(const Json& json) {
  const auto is_among = [word = lowercase(text_of(json))](std::initializer_list<std::string_view> words) {
    return std::ranges::contains(words, word);
  };
  if (is_among({"true", "1", "yes", "wahr", "vrai", "verdadero", "vero", "waar"})) return true;
  if (is_among({"false", "0", "no", "falsch", "faux", "falso", "onwaar"})) return false;
  throw Misfit{"neither true nor false"};
}

template <class Enum>
std::vector<std::string> names_up_to(Enum last) {
  std::vector<std::string> names;
  for (int i = 0; i <= static_cast<int>(last); ++i) names.push_back(name_of(static_cast<Enum>(i)));
  return names;
}

// Reports divide by times and speedups.
void check_figure(const Metric& metric, const Estimate& figure) {
  constexpr double kLeast = 1e-15, kMost = 1e15;
  const auto fail = [&](const char* why) {
    throw InputError(fmt::format("{} is {}, {}", metric.column, figure.value, why));
  };
  if (figure.value < 0 && metric.kind != Metric::Kind::detail) fail("which is negative");
  if (metric.kind == Metric::Kind::count && figure.value != std::floor(figure.value))
    fail("but a count needs all its digits");
  if (metric.unit.is_whole && std::abs(figure.value) >= 0x1p63) fail("which no run measures");
  if (!metric.has_interval()) return;
  if (std::min({figure.value, figure.low, figure.high}) < kLeast ||
      std::max({figure.value, figure.low, figure.high}) > kMost)
    throw InputError(fmt::format("{} is {} ({} to {}), which no run measures", metric.column, figure.value,
                                 figure.low, figure.high));
  if (figure.low > figure.value || figure.value > figure.high)
    throw InputError(fmt::format("{} is {}, outside its own interval of {} to {}", metric.column,
                                 figure.value, figure.low, figure.high));
}

class Reader {
 public:
  template <class T>
  static void read(const Json& json, T& value) {
    if constexpr (std::is_same_v<T, std::string>) {
      value = text_of(json);
    } else if constexpr (std::is_same_v<T, bool>) {
      value = truth_of(json);
    } else if constexpr (std::is_integral_v<T>) {
      const double number = number_of(json);
      if (std::abs(number) >= 0x1p63 && !json.is_number_integer()) throw Misfit{"too large"};
      value = json.is_number_integer() ? json.get<T>() : static_cast<T>(static_cast<int64_t>(number));
    } else if constexpr (std::is_floating_point_v<T>) {
      value = number_of(json);
    } else {
      if (!json.is_object()) throw Misfit{"not an object"};
      const Reader reader(json);
      fields(reader, value);
    }
  }

  void operator()(std::string_view name, auto& value) const {
    const auto found =
        std::ranges::find(members_, name, [](const auto& member) { return std::string_view(member.first); });
    if (found == members_.end() || found->second.is_null()) return;
    const Json& json = found->second;
    if (json.is_string() && json.get_ref<const std::string&>().empty()) return;
    try {
      read(json, value);
    } catch (const Misfit& misfit) {
      throw InputError(fmt::format("{} is '{:.40}', which is {}", name,
                                   json.is_string() ? text_of(json) : json_line(json), misfit.problem));
    }
  }

  void figures_of(Row& row) const {
    for (const Metric& metric : kMetrics) {
      std::optional<double> value;
      (*this)(metric.column, value);
      if (!value) continue;
      Estimate estimate{*value, *value, *value};
      if (metric.has_interval())
        (*this)(metric.low_column, estimate.low), (*this)(metric.high_column, estimate.high);
      check_figure(metric, estimate);
      row.set(metric, estimate);
    }
  }

  void figures_of(StepRow& step) const {
    for (const Metric& metric : kMetrics) (*this)(metric.column, step.figures[metric]);
  }

 private:
  explicit Reader(const Json& object) : members_(object.get_ref<const Json::object_t&>()) {}

  static void read(const Json& json, Status& status) {
    static const std::vector<std::string> names = names_up_to(Status::skipped);
    const auto found = std::ranges::find(names, lowercase(text_of(json)));
    if (found == names.end()) throw InputError(unknown_name("status", text_of(json), names));
    status = static_cast<Status>(found - names.begin());
  }

  // A later version may add flags.
  static void read(const Json& json, std::vector<Flag>& flags) {
    static const std::vector<std::string> names = names_up_to(Flag::sampled);
    for (const Json& element : json) {
      for (const std::string& word : split(replaced(lowercase(text_of(element)), ",", " "), ' ')) {
        if (const auto found = std::ranges::find(names, word); found != names.end())
          flags.push_back(static_cast<Flag>(found - names.begin()));
      }
    }
  }

  static void read(const Json& json, Params& params) {
    if (json.is_object()) {
      for (const auto& [name, value] : json.items()) params[name] = text_of(value);
      return;
    }
    for (const std::string& pair : split(text_of(json), ' ')) {
      const size_t equals = std::min(pair.find('='), pair.size());
      if (!pair.empty()) params[pair.substr(0, equals)] = pair.substr(std::min(equals + 1, pair.size()));
    }
  }

  // A CSV cell holds them as JSON text.
  static void read(const Json& json, OutputSummaries& outputs) try {
    constexpr int kDeepest = 8;
    const auto within_depth = [](int depth, Json::parse_event_t /*event*/, const Json& /*value*/) {
      return depth <= kDeepest;
    };
    for (const Json& output : json.is_string() ? Json::parse(text_of(json), within_depth) : json)
      read(output, outputs.emplace_back());
  } catch (const Json::exception&) {
    throw Misfit{"no summary that gpumem wrote"};
  }
  static void read(const Json& json, decltype(OutputSummary::Sketch::sums)& sums) { json.get_to(sums); }
  static void read(const Json& json, decltype(OutputSummary::elements)& elements) { json.get_to(elements); }

  template <class T>
  static void read(const Json& json, std::optional<T>& value) {
    read(json, value.emplace(T{}));
  }

  template <class T>
  static void read(const Json& json, std::vector<T>& values) {
    if (!json.is_array()) throw Misfit{"not a list"};
    for (const Json& element : json) read(element, values.emplace_back());
  }

  const Json::object_t& members_;
};

void read_object(const Json& json, auto& value) try {
  Reader::read(json, value);
} catch (const Misfit& misfit) {
  throw InputError(fmt::format("'{:.40}' is {}", json_line(json), misfit.problem));
}

}  // namespace

void from_json(const Json& json, Device& device) { read_object(json, device); }
void from_json(const Json& json, Conditions& conditions) { read_object(json, conditions); }

void from_json(const Json& json, Results& results) {
  read_object(json, results);
  for (const Json& row : json.value("results", Json::array())) row.get_to(results.rows.emplace_back());
}

void from_json(const Json& json, Row& row) {
  read_object(json, row);
  for (const LineTraffic& line : row.lines) {
    if (line.step && *line.step >= row.steps.size())
      throw InputError("a line names a step that its row lacks");
  }
}

}  // namespace gpumem

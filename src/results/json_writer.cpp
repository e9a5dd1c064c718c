#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <charconv>
#include <cmath>

#include "results/fields.hpp"
#include "results/result_json.hpp"

namespace gpumem {
namespace {

class Writer {
 public:
  template <class T>
  static Json write(const T& value) {
    if constexpr (std::is_enum_v<T>) {
      return name_of(value);
    } else if constexpr (std::is_arithmetic_v<T>) {
      return value;
    } else {
      Writer writer;
      fields(writer, const_cast<T&>(value));  // a Writer only reads
      return std::move(writer.object_);
    }
  }

  void operator()(std::string_view name, const auto& value) { object_[std::string(name)] = write(value); }

  void figures_of(const Row& row) {
    for (const Metric& metric : kMetrics) {
      const std::optional<Estimate> estimate = row.estimate(metric);
      const auto put = [&](std::string_view column, double Estimate::* part) {
        object_[std::string(column)] = estimate ? write(*estimate.*part, metric) : Json();
      };
      put(metric.column, &Estimate::value);
      if (metric.has_interval())
        put(metric.low_column, &Estimate::low), put(metric.high_column, &Estimate::high);
    }
  }

  void figures_of(const StepRow& step) {
    for (const Metric& metric : kMetrics) {
      if (step.figures[metric]) object_[std::string(metric.column)] = write(*step.figures[metric], metric);
    }
  }

 private:
  static Json write(const std::string& text) { return text.empty() ? Json() : Json(text); }

  // Six digits are more than any measurement here has.
  static Json write(double value) {
    const std::string digits = fmt::format("{:.6g}", value);
    std::from_chars(digits.data(), digits.data() + digits.size(), value);
    return value;
  }

  static Json write(double value, const Metric& metric) {
    return metric.unit.is_whole ? Json(std::llround(value)) : write(value);
  }

  // An output's values keep every digit.
  static Json write(const decltype(OutputSummary::Sketch::sums)& sums) { return sums; }
  static Json write(const decltype(OutputSummary::elements)& elements) { return elements; }

  static Json write(const Params& params) {
    Json object = Json::object();
    for (const auto& [name, text] : params) {
      int64_t number = 0;
      std::from_chars(text.data(), text.data() + text.size(), number);
      object[name] = std::to_string(number) == text ? Json(number) : Json(text);
    }
    return object;
  }

  template <class T>
  static Json write(const std::optional<T>& value) {
    return value ? write(*value) : Json();
  }

  template <class T>
  static Json write(const std::vector<T>& values) {
    Json array = Json::array();
    for (const T& value : values) array.push_back(write(value));
    return array;
  }

  Json object_ = Json::object();
};

}  // namespace

void to_json(Json& json, const Device& device) { json = Writer::write(device); }
void to_json(Json& json, const Row& row) { json = Writer::write(row); }

Json row_in_run(const Row& row, const Results& results) {
  Json json = row;
  json["host"] = results.host;
  json["format"] = kResultFormat;
  json["cache"] = results.cache.empty() ? Json() : Json(results.cache);
  json["method"] = results.method;
  json["complete"] = results.complete;
  json["seed"] = results.seed;
  return json;
}

void to_json(Json& json, const Results& results) {
  json = {{"format", kResultFormat}};
  json.update(Writer::write(results));
  Json& rows = json["results"] = Json::array();
  for (const Row& row : results.rows) rows.push_back(row_in_run(row, results));
}

}  // namespace gpumem

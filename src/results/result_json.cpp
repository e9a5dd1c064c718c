#include "results/result_json.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "util/error.hpp"

namespace gpumem {
namespace {

// Each fields() names a type's fields once, for both directions.

void fields(auto& io, Device& device) {
  io("index", device.index);
  io("name", device.name);
  io("uuid", device.uuid);
  io("pci_address", device.pci_address);
  io("sm", device.sm);
  io("multiprocessors", device.multiprocessors);
  io("threads_per_multiprocessor", device.threads_per_multiprocessor);
  io("memory_bytes", device.memory_bytes);
  io("l2_bytes", device.l2_bytes);
  io("shared_bytes_per_block", device.shared_bytes_per_block);
  io("max_sm_clock_mhz", device.max_sm_clock_mhz);
  io("memory_clock_mhz", device.memory_clock_mhz);
  io("memory_bus_bits", device.memory_bus_bits);
  io("integrated", device.integrated);
  io("driver", device.driver);
  io("driver_cuda", device.driver_cuda);
  io("toolkit", device.toolkit);
}

void fields(auto& io, LineTraffic& line) {
  io("file", line.file);
  io("line", line.line);
  io("text", line.text);
  io("space", line.space);
  io("op", line.op);
  io("requests", line.requests);
  io("actual", line.actual);
  io("ideal", line.ideal);
  io("worst_excess", line.worst_excess);
  io("step", line.step);
}

void fields(auto& io, StepRow& step) {
  io("name", step.name);
  io("timed", step.timed);
  io.figures_of(step);
}

void fields(auto& io, OutputSummary::Sketch& sketch) {
  io("exponent", sketch.exponent);
  io("sums", sketch.sums);
}

void fields(auto& io, OutputSummary& output) {
  io("buffer", output.buffer);
  io("dtype", output.dtype);
  io("count", output.count);
  io("tolerance", output.tolerance);
  io("scale", output.scale);
  io("elements", output.elements);
  io("hash", output.hash);
  io("sketch", output.sketch);
  io("written_share", output.written_share);
}

void fields(auto& io, Row& row) {
  io("suite", row.suite);
  io("variant", row.variant);
  io("params", row.params);
  io("status", row.status);
  io("note", row.note);
  io.figures_of(row);
  io("baseline", row.baseline);
  io("flags", row.flags);
  io("estimated", row.estimated);
  io("gate_passed", row.gate_passed);
  io("device", row.device);
  io("gpu", row.gpu);
  io("pci_address", row.pci_address);
  io("outputs", row.outputs);
  io("steps", row.steps);
  io("samples_us", row.samples_us);
  io("lines", row.lines);
}

void fields(auto& io, Summary& summary) {
  io("suite", summary.suite);
  io("gpu", summary.gpu);
  io("question", summary.question);
  io("finding", summary.finding);
}

void fields(auto& io, Results& results) {
  io("version", results.version);
  io("started", results.started);
  io("host", results.host);
  io("method", results.method);
  io("cache", results.cache);
  io("seed", results.seed);
  io("complete", results.complete);
  io("devices", results.devices);
  io("suites", results.summaries);
}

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
      if (metric.has_interval()) put(metric.low_column, &Estimate::low), put(metric.high_column, &Estimate::high);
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

// A field that is absent or null keeps its default.
class Reader {
 public:
  template <class T>
  static void read(const Json& json, T& value) {
    if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string>) {
      json.get_to(value);
    } else {
      Reader reader(json);
      fields(reader, value);
    }
  }

  void operator()(std::string_view name, auto& value) const {
    if (const auto found = object_.find(std::string(name)); found != object_.end() && !found->is_null())
      read(*found, value);
  }

  void figures_of(Row& row) const {
    for (const Metric& metric : kMetrics) {
      std::optional<double> value;
      (*this)(metric.column, value);
      if (!value) continue;
      Estimate estimate{*value, *value, *value};
      if (metric.has_interval()) (*this)(metric.low_column, estimate.low), (*this)(metric.high_column, estimate.high);
      row.set(metric, estimate);
    }
  }

  void figures_of(StepRow& step) const {
    for (const Metric& metric : kMetrics) (*this)(metric.column, step.figures[metric]);
  }

 private:
  explicit Reader(const Json& object) : object_(object) {}

  template <class Enum>
  static Enum named(const Json& json, Enum last) {
    for (int i = 0; i <= static_cast<int>(last); ++i) {
      if (json == name_of(static_cast<Enum>(i))) return static_cast<Enum>(i);
    }
    throw InputError(json.dump() + " is no status or flag of this version");
  }
  static void read(const Json& json, Status& status) { status = named(json, Status::skipped); }
  static void read(const Json& json, Flag& flag) { flag = named(json, Flag::sampled); }

  static void read(const Json& json, decltype(OutputSummary::Sketch::sums)& sums) { json.get_to(sums); }

  static void read(const Json& json, decltype(OutputSummary::elements)& elements) { json.get_to(elements); }

  static void read(const Json& json, Params& params) {
    for (const auto& [name, value] : json.items())
      params[name] = value.is_string() ? value.get<std::string>() : value.dump();
  }

  template <class T>
  static void read(const Json& json, std::optional<T>& value) {
    if (!json.is_null()) read(json, value.emplace(T{}));
  }

  template <class T>
  static void read(const Json& json, std::vector<T>& values) {
    for (const Json& element : json) read(element, values.emplace_back());
  }

  const Json& object_;
};

// Reports divide by times and speedups.
void check_estimate(const char* name, const std::optional<Estimate>& estimate) {
  constexpr double kLeast = 1e-15, kMost = 1e15;
  if (!estimate) return;
  for (const double figure : {estimate->value, estimate->low, estimate->high}) {
    if (figure < kLeast || figure > kMost)
      throw InputError(fmt::format("a row's {} holds {}, which no run measures", name, figure));
  }
}

// Copying a Json recurses, and parsing copies.
void check_nesting(std::string_view text) {
  constexpr int kDeepest = 64;
  bool quoted = false;
  for (int64_t i = 0, depth = 0; i < std::ssize(text); ++i) {
    const char c = text[i];
    if (c == '\\') ++i;
    if (c == '"') quoted = !quoted;
    if (quoted) continue;
    if (c == ']' || c == '}') --depth;
    if ((c == '[' || c == '{') && ++depth > kDeepest)
      throw InputError(fmt::format("nested more than {} deep", kDeepest));
  }
}

}  // namespace

void to_json(Json& json, const Device& device) { json = Writer::write(device); }
void from_json(const Json& json, Device& device) { Reader::read(json, device); }

void to_json(Json& json, const Row& row) { json = Writer::write(row); }
void from_json(const Json& json, Row& row) { Reader::read(json, row); }

void from_json(const Json& json, OutputSummary& output) { Reader::read(json, output); }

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

void from_json(const Json& json, Results& results) {
  Reader::read(json, results);
  json.at("results").get_to(results.rows);
}

Results parse_results(std::string_view text) {
  check_nesting(text);
  Results results;
  try {
    const Json json = Json::parse(text);
    check_result_format(json.at("format"));
    json.get_to(results);
  } catch (const Json::exception& error) {
    const std::string_view what = error.what();
    throw InputError(fmt::format("not a result file that --json wrote (a CSV holds too little): {:.200}",
                                 what.substr(what.find(' ') + 1)));
  }
  if (results.rows.empty()) throw InputError("it holds no result rows");
  for (const Row& row : results.rows) {
    check_estimate("time_us", row.time_us);
    check_estimate("speedup", row.speedup);
    const auto is_its = [&](const Summary& summary) {
      return summary.suite == row.suite && summary.gpu == row.gpu;
    };
    if (std::ranges::none_of(results.summaries, is_its) ||
        std::ranges::count(results.devices, row.gpu, &Device::uuid) == 0)
      throw InputError(fmt::format("a row of '{}' has no entry under \"suites\" or \"devices\"", row.suite));
  }
  return results;
}

}  // namespace gpumem

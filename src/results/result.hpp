#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "experiment/device.hpp"
#include "experiment/params.hpp"
#include "results/output_summary.hpp"
#include "results/traffic.hpp"
#include "util/statistics.hpp"

namespace gpumem {

constexpr int kResultFormat = 1;
constexpr uint64_t kLargestResultFile = uint64_t{2} << 30;

// A spreadsheet would run such text. CSV files keep it text with an apostrophe in front.
bool looks_like_formula(std::string_view text);

enum class Status { ok, wrong, failed, unchecked, skipped };
enum class Flag { cache_resident, launch_bound, noisy, throttled, disturbed, spills, above_pins, sampled };

constexpr bool has_figures(Status status) { return status == Status::ok || status == Status::unchecked; }

// Spelled as in result files.
std::string name_of(Status status);
std::string name_of(Flag flag);

// One of a row's several steps.
struct StepRow {
  std::string name;
  bool timed = true;
  Figures figures;  // its resources, and from a trace its counts
};

// One variant at one point on one card. A figure that does not apply is absent.
struct Row {
  std::string suite;
  std::string variant;
  Params params;
  Status status = Status::ok;
  std::string note;
  std::string device;  // the model's name
  std::string gpu;     // its UUID
  std::string pci_address;

  bool baseline = false;
  std::optional<Estimate> time_us;
  std::optional<Estimate> speedup;
  Figures figures;  // of every other metric
  std::vector<Flag> flags;

  bool estimated = false;  // the traffic comes from a sample of the blocks
  std::optional<bool> gate_passed;
  OutputSummaries outputs;  // of a user's kernel
  std::vector<StepRow> steps;
  std::vector<LineTraffic> lines;
  std::vector<double> samples_us;

  // Any metric's figure. Where it has no interval of its own, the ends are the value.
  std::optional<Estimate> estimate(MetricId metric) const;
  void set(MetricId metric, const Estimate& estimate);

  void add_note(const std::string& text) {
    if (!text.empty()) note += (note.empty() ? "" : "; ") + text;
  }
  bool has_figures() const { return gpumem::has_figures(status); }
  bool has(Flag flag) const { return std::ranges::contains(flags, flag); }
  bool is_failure() const {
    return status == Status::wrong || status == Status::failed || gate_passed == false;
  }
};

// What is said of one suite's rows on one card.
struct Summary {
  std::string suite;
  std::string gpu;
  std::string question;
  std::string finding;
};

// How a row was taken, as far as its file says. Files can be joined end to end, so each row has its own.
struct Conditions {
  std::string host, cache, method;
  std::optional<uint64_t> seed;
  bool complete = true;
};

struct Results {
  std::string version;
  std::string started;  // UTC, ISO 8601
  std::string host;
  std::string method;
  std::string cache;  // empty for a trace
  uint64_t seed = 0;
  bool complete = true;
  std::vector<Device> devices;
  std::vector<Summary> summaries;
  std::vector<Row> rows;

  std::vector<Row> rows_of(const Summary& summary) const;

  // As if only that card had been measured.
  Results of_card(const Device& device) const;
};

// Splits rows wherever the point changes.
std::vector<std::span<const Row>> by_point(std::span<const Row> rows);

}  // namespace gpumem

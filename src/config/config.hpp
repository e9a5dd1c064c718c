#pragma once

// What to run: a config file, narrowed and overridden by the command line.

#include <optional>
#include <string>
#include <vector>

#include "config/node.hpp"
#include "config/own/description.hpp"
#include "suites/catalog.hpp"

namespace gpumem {

enum class Cache { cold, warm };

std::string name_of(Cache cache);
Cache parse_cache(const std::string& text);

struct Settings {
  Cache cache = Cache::cold;
  uint64_t seed = 1;
  int timeout_seconds = 10;  // for one launch or one sample
  bool counters = false;
  bool traced = false;
  std::optional<bool> spot_check;  // by default, for own kernels only
};

uint64_t parse_seed(const std::string& text);
int parse_timeout(const std::string& text);

// A parameter's values, each in its one spelling.
struct Axis {
  std::string name;
  std::vector<std::string> values;
};

struct Benchmark {
  SuitePtr suite;
  std::string origin;                 // for messages
  std::vector<Axis> axes;             // the rest take their defaults
  std::vector<std::string> variants;  // empty: the usual ones
  std::optional<uint64_t> max_excess;
  std::shared_ptr<const own::Description> own;  // for a user's kernels, in place of the suite's build
};

struct Config {
  Settings settings;
  std::vector<Benchmark> benchmarks;
  std::vector<std::string> files;  // that it reads, and that no output may replace
};

// The command line's words, as typed.
struct Selection {
  std::optional<std::string> config;
  std::vector<std::string> suites;
  std::vector<std::string> variants;
  std::vector<std::string> assignments;  // NAME=V1,V2
};

// These throw InputError.
Config read_config(const std::string& path);
Config select(const Selection& selection);

uint64_t read_max_excess(const ConfigNode& node);

// Of `suite`, or InputError with the nearest name.
const Parameter& parameter_of(const Suite& suite, const std::string& name);
std::vector<std::string> variant_names(const Suite& suite);

}  // namespace gpumem

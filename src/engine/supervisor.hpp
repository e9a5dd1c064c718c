#pragma once

// A CUDA fault ruins its process. So a child does all the work and streams rows back; after a fault or a
// time-out its row fails, and a new child does the rest. This process never initialises CUDA.

#include <exception>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "config/config.hpp"
#include "engine/runner.hpp"
#include "executor/executor.hpp"
#include "results/result.hpp"

namespace gpumem {

// How long the driver, a module or a library may take to start.
constexpr int seconds_to_start(int timeout_seconds) { return std::max(3 * timeout_seconds, 5); }
std::string driver_hung(int seconds);

// Its functions are called in the child.
struct Job {
  Settings settings;
  std::function<std::unique_ptr<Executor>(const Runner::Warn&)> open;
  std::function<std::vector<Experiment>(const Device&)> plan;
  SpotCheck::OpenTracer open_tracer;  // none: no spot checks
  bool time_limited = true;
};

struct Listener {
  std::function<void(size_t done, size_t total, const std::string& what)> progress = [](const auto&...) {};
  std::function<void(const std::string&)> warning = [](const auto&...) {};
};

struct Measurements {
  Device device;
  std::vector<Row> rows;
  std::string cut_short;  // why the run is incomplete, if it is
};

// Throws the child's InputError or NoGpuError if it comes before any experiment. Heeds an InterruptGuard.
Measurements supervise(const Job& job, const Listener& listener);

}  // namespace gpumem

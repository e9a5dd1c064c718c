#include <memory>

#include "cli/benchmark_options.hpp"
#include "cli/commands.hpp"
#include "engine/cards.hpp"
#include "gpu/gpu.hpp"
#include "trace/tracer.hpp"
#include "util/text.hpp"
#include "util/units.hpp"

namespace gpumem::cli {
namespace {

struct RunOptions : BenchmarkOptions {
  std::optional<std::string> cache, device, timeout;
  bool counters = false, concurrent = false, trace = false, no_trace = false;
};

Job job_on(int index) {
  return {.open = [index](const Runner::Warn& warn) { return gpu::open(index, warn); },
          .open_tracer =
              [](const Device& card) {
                return std::make_unique<trace::Tracer>(
                    trace::Options{.device = card, .memory_limit = card.memory_bytes});
              },
          .time_limited = !gpu::is_instrumented()};
}

std::vector<Job> jobs_on_every_card(int timeout_seconds) {
  std::vector<Job> jobs;
  for (const Device& device : list_cards(gpu::devices, timeout_seconds)) jobs.push_back(job_on(device.index));
  if (jobs.empty()) throw NoGpuError("the NVIDIA driver sees no card");
  return jobs;
}

Cards cards_of(const RunOptions& options, int timeout_seconds) {
  if (lowercase(options.device.value_or("")) == "all")
    return {[=] { return jobs_on_every_card(timeout_seconds); }, options.concurrent};
  if (options.concurrent) throw InputError("--concurrent runs all cards together, so it needs --device all");
  return {[job = gpu_job(options.device)] { return std::vector{job}; }};
}

ExitStatus run(const RunOptions& options) {
  Config config = options.config();
  Settings& settings = config.settings;
  if (options.cache) settings.cache = located("--cache", [&] { return parse_cache(*options.cache); });
  if (options.timeout)
    settings.timeout_seconds = located("--timeout", [&] { return parse_timeout(*options.timeout); });
  settings.counters = options.counters;
  if (options.trace && options.no_trace) throw InputError("give either --trace or --no-trace");
  if (options.trace || options.no_trace) settings.spot_check = options.trace;
  try {
    return options.run(config, nominal_device(), cards_of(options, settings.timeout_seconds));
  } catch (const NoGpuError& error) {
    throw NoGpuError(error.what() +
                     std::string("\n'gpumem trace' takes the same selection and needs no GPU."));
  }
}

}  // namespace

Job gpu_job(const std::optional<std::string>& device) {
  return job_on(
      static_cast<int>(located("--device", [&] { return parse_integer(device.value_or("0"), 0, 1023); })));
}

Command run_command() {
  const auto options = std::make_shared<RunOptions>();
  return {
      .name = "run",
      .summary = "Verify and time benchmarks on a GPU; with no selection, the whole catalog",
      .examples = {"gpumem run --suite transpose",
                   "gpumem run --suite transpose --set dtype=u8,f16 --set shape=4096x4097",
                   "gpumem run --config configs/example.json --json results.json"},
      .options = options->around({
          {"--cache", "cold|warm", "Whether each launch finds its data in DRAM (default) or in L2",
           &options->cache},
          {"--device", "N|all", "The card, as 'gpumem devices' numbers them (0), or each in turn",
           &options->device},
          {"--concurrent", "", "With --device all, run the cards together", &options->concurrent},
          {"--counters", "", "Add hardware counters, in a pass apart from timing", &options->counters},
          {"--no-trace", "", "Do not trace a few blocks of own kernels for races and stray accesses",
           &options->no_trace},
          {"--trace", "", "Trace those of the catalog too", &options->trace},
          {"--timeout", "SECONDS", "How long one launch may take before its row fails (10)",
           &options->timeout},
      }),
      .run = [options] { return run(*options); },
  };
}

}  // namespace gpumem::cli

#include <array>
#include <cstdio>
#include <memory>

#include "cli/benchmark_options.hpp"
#include "cli/commands.hpp"
#include "trace/tracer.hpp"
#include "util/text.hpp"
#include "util/units.hpp"

namespace gpumem::cli {
namespace {

struct TraceOptions : BenchmarkOptions {
  std::optional<std::string> blocks, budget, sm;
  std::optional<std::string> cache, device;
  bool counters = false;
};

uint64_t parse_blocks(const std::string& text) {
  return lowercase(trim(text)) == "all" ? trace::kAllBlocks : parse_integer(text, 1, INT32_MAX);
}

// Takes "86", "8.6" or "sm_86".
Device traced_device(const std::string& text) {
  constexpr std::array<std::pair<int, uint64_t>, 11> kSharedKiBOfABlock{{{75, 64},
                                                                         {80, 163},
                                                                         {86, 99},
                                                                         {87, 163},
                                                                         {89, 99},
                                                                         {90, 227},
                                                                         {100, 227},
                                                                         {103, 227},
                                                                         {110, 227},
                                                                         {120, 99},
                                                                         {121, 99}}};
  std::string name = lowercase(trim(text));
  if (name.starts_with("sm_")) name.erase(0, 3);
  std::erase(name, '.');

  std::vector<std::string> known;
  for (const auto& [sm, shared_kib] : kSharedKiBOfABlock) {
    if (known.emplace_back(std::to_string(sm)) != name) continue;
    Device device = nominal_device();
    device.name = "cpu";
    device.sm = sm;
    device.shared_bytes_per_block = shared_kib * kKiB;
    return device;
  }
  throw InputError(unknown_name("compute capability", text, known));
}

ExitStatus run(const TraceOptions& options) {
  Config config = options.config();
  config.settings.traced = true;

  if (options.cache) located("--cache", [&] { return parse_cache(*options.cache); });
  if (options.cache || options.device || options.counters)
    std::fputs("gpumem: --cache, --device and --counters mean nothing to a trace\n", stderr);

  trace::Options tracing;
  tracing.device = located("--sm", [&] { return traced_device(options.sm.value_or("90")); });
  if (options.blocks) tracing.blocks = located("--blocks", [&] { return parse_blocks(*options.blocks); });
  if (options.budget) {
    tracing.instruction_budget =
        located("--budget", [&] { return parse_integer(*options.budget, 1, INT64_MAX); });
  }
  // The tracer's instruction budget stands in for a time limit.
  return options.run(config, tracing.device,
                     {.open = [&](const Runner::Warn&) { return std::make_unique<trace::Tracer>(tracing); },
                      .time_limited = false});
}

}  // namespace

Command trace_command() {
  const auto options = std::make_shared<TraceOptions>();
  return {
      .name = "trace",
      .summary = "Verify benchmarks on the CPU and count each source line's sectors and bank conflicts",
      .examples = {"gpumem trace --suite transpose",
                   "gpumem trace --config configs/own_kernel/row_sums.json --csv counts.csv"},
      .options = options->around({
          {"--blocks", "N|all", "How many blocks of a launch to run; by default only big grids are sampled",
           &options->blocks},
          {"--budget", "N", "The warp instructions after which a block is taken never to end (20000000)",
           &options->budget},
          {"--sm", "N", "The compute capability that sets own kernels' PTX and the shared limit (90)",
           &options->sm},
          {"--cache", "cold|warm", "Taken as by run, and ignored", &options->cache},
          {"--device", "N|all", "Likewise", &options->device},
          {"--counters", "", "Likewise", &options->counters},
      }),
      .run = [options] { return run(*options); },
  };
}

}  // namespace gpumem::cli

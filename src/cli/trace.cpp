#include <memory>

#include "cli/benchmark_options.hpp"
#include "cli/commands.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "trace/tracer.hpp"

namespace gpumem::cli {
namespace {

struct TraceOptions : BenchmarkOptions {
  std::optional<std::string> blocks, sm;
};

uint64_t parse_blocks(const std::string& text) {
  return lowercase(trim(text)) == "all" ? trace::kAllBlocks : parse_integer(text, 1, INT32_MAX);
}

ExitStatus run(const TraceOptions& options) {
  Config config = options.config();
  config.settings.traced = true;

  trace::Options tracing;
  tracing.device.name = "cpu";
  if (options.blocks) tracing.blocks = located("--blocks", [&] { return parse_blocks(*options.blocks); });
  if (options.sm) {
    tracing.device.sm =
        static_cast<int>(located("--sm", [&] { return parse_integer(*options.sm, 75, 999); }));
  }
  // The tracer's instruction budget stands in for a time limit.
  return options.carry_out(
      config, tracing.device,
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
          {"--sm", "N", "The compute capability that own kernels are compiled for (90)", &options->sm},
      }),
      .run = [options] { return run(*options); },
  };
}

}  // namespace gpumem::cli

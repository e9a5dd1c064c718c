#include "harness.hpp"
#include "trace/tracer.hpp"

// Reads, decodes and runs every kernel, with one buffer for each 8-byte parameter and zeros for the rest.
void gpumem::fuzz::exercise(const std::string& input) {
  constexpr uint64_t kBufferBytes = 4 * kKiB;
  const auto module = std::make_shared<Module>("input.ptx", input, input);
  trace::Tracer tracer({.instruction_budget = 2000, .memory_limit = 16 * kMiB});
  const Region buffer{tracer.memory().reserve(kBufferBytes), kBufferBytes};
  tracer.memory().fill(buffer, {});
  for (const Kernel& kernel : module->kernels()) {
    Launch launch{module, kernel.symbol, {1}, {48}};
    for (const Kernel::Parameter& parameter : kernel.parameters) {
      Argument& argument = launch.args.emplace_back(BufferId{});
      if (parameter.bytes == sizeof(Address)) continue;
      argument.holes.clear();
      argument.bytes.resize(std::min<uint64_t>(parameter.bytes, kBufferBytes));
    }
    try {
      tracer.execute(launch, {buffer});
    } catch (const Unsupported&) {
      return;
    }
  }
}

#include "trace/tracer.hpp"

#include <fmt/format.h>

#include "trace/loaded_module.hpp"
#include "trace/parallel_blocks.hpp"
#include "trace/work_run.hpp"
#include "util/error.hpp"
#include "util/overloaded.hpp"

namespace gpumem::trace {
namespace {

// No card of that size holds more at once.
uint64_t resident_blocks(const Launch& launch, const Program& program, const Device& device) {
  constexpr uint64_t kMostBlocks = 32, kRegisters = 65536, kReservedShared = kKiB;
  const uint64_t threads = round_up(launch.block.volume(), kLanes);
  const uint64_t shared = program.static_shared_bytes() + launch.shared_bytes + kReservedShared;
  return device.multiprocessors *
         std::min({kMostBlocks, device.threads_per_multiprocessor / threads,
                   kRegisters / (threads * round_up(std::max<uint64_t>(launch.registers, 1), 8)),
                   (device.shared_bytes_per_block + kReservedShared) / shared});
}

void check_fit(const Launch& launch, const Program& program, const Device& device) {
  if (const std::string reason = launch.refusal(); !reason.empty()) throw Unsupported(reason);
  if (launch.grid.volume() == 0 || launch.block.volume() == 0) throw Unsupported("the launch has no threads");
  const uint64_t limit = std::min(device.shared_bytes_per_block, kSharedWindow / 2);
  if (launch.shared_bytes > limit || program.static_shared_bytes() + launch.shared_bytes > limit) {
    throw Unsupported(fmt::format("it needs {} bytes of shared memory, and a block can have {}",
                                  program.static_shared_bytes() + launch.shared_bytes, limit));
  }
  const uint64_t resident = resident_blocks(launch, program, device);
  if (launch.cooperative && launch.grid.volume() > resident)
    throw Unsupported(too_many_to_cooperate(launch.grid.volume(), resident));
}

}  // namespace

Tracer::Tracer(Options options) : options_(std::move(options)), memory_(options_.memory_limit) {
  memory_.most_filled_bytes = options_.most_touched_bytes;
}

Tracer::~Tracer() = default;

LoadedModule& Tracer::loaded(const ModulePtr& module) {
  std::unique_ptr<LoadedModule>& entry = modules_[module];
  if (!entry)
    entry =
        std::make_unique<LoadedModule>(*module, std::min(options_.memory_limit, options_.most_touched_bytes));
  return *entry;
}

Figures Tracer::load(const gpumem::Step& step) {
  return std::visit(
      Overloaded{[&](const Launch& launch) -> Figures {
                   const Program& program = loaded(launch.module).program(launch.kernel);
                   check_fit(launch, program, device());
                   return {{"registers",
                            launch.registers > 0 ? std::optional<double>(launch.registers) : std::nullopt},
                           {"shared_bytes", program.static_shared_bytes() + launch.shared_bytes},
                           {"local_bytes", launch.stackless ? 0 : program.local_bytes}};
                 },
                 [](const Fill&) { return Figures(); }, [](const Copy&) { return Figures(); },
                 [](const LibraryCall&) -> Figures { throw Unsupported(kNoPtx); }},
      step);
}

Execution Tracer::execute(const Work& work, const Bindings& bindings, Needs needs) {
  for (const gpumem::Step* step : work.steps()) load(*step);
  try {
    WorkRun run(options_, memory_, std::bind_front(&Tracer::loaded, this), work, bindings, needs);
    Execution execution = run.run();
    instructions_ += run.instructions();
    return execution;
  } catch (const NeedsOneCore&) {
    std::exchange(needs.reset, nullptr)();
    return execute(work, bindings, needs);
  }
}

}  // namespace gpumem::trace

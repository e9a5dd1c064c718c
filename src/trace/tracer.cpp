#include "trace/tracer.hpp"

#include <fmt/core.h>

#include "trace/loaded_module.hpp"
#include "trace/work_run.hpp"
#include "util/error.hpp"
#include "util/overloaded.hpp"

namespace gpumem::trace {
namespace {

void check_fit(const Launch& launch, const Program& program, const Device& device) {
  if (const std::string reason = launch.refusal(); !reason.empty()) throw Unsupported(reason);
  if (launch.grid.volume() == 0 || launch.block.volume() == 0) throw Unsupported("the launch has no threads");
  const uint64_t limit = std::min(device.shared_bytes_per_block, kSharedWindow / 2);
  if (launch.shared_bytes > limit || program.static_shared_bytes() + launch.shared_bytes > limit) {
    throw Unsupported(fmt::format("it needs {} bytes of shared memory, and a block can have {}",
                                  program.static_shared_bytes() + launch.shared_bytes, limit));
  }
}

}  // namespace

Tracer::Tracer(Options options) : options_(std::move(options)), memory_(options_.memory_limit) {}

Tracer::~Tracer() = default;

LoadedModule& Tracer::loaded(const ModulePtr& module) {
  std::unique_ptr<LoadedModule>& entry = modules_[module];
  if (!entry) entry = std::make_unique<LoadedModule>(*module, options_.memory_limit);
  return *entry;
}

Figures Tracer::load(const gpumem::Step& step) {
  return std::visit(Overloaded{[&](const Launch& launch) -> Figures {
                                 const Program& program = loaded(launch.module).program(launch.kernel);
                                 check_fit(launch, program, device());
                                 return {
                                     {"shared_bytes", program.static_shared_bytes() + launch.shared_bytes},
                                     {"local_bytes", launch.stackless ? 0 : program.local_bytes}};
                               },
                               [](const Fill&) { return Figures(); }, [](const Copy&) { return Figures(); },
                               [](const LibraryCall&) -> Figures { throw Unsupported(kNoPtx); }},
                    step);
}

Execution Tracer::execute(const Work& work, const Bindings& bindings, Needs needs) {
  for (const gpumem::Step* step : work.steps()) load(*step);
  WorkRun run(options_, memory_, std::bind_front(&Tracer::loaded, this), work, bindings, needs);
  Execution execution = run.run();
  instructions_ += run.instructions();
  return execution;
}

}  // namespace gpumem::trace

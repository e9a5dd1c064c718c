#include "trace/tracer.hpp"

#include <fmt/core.h>

#include "core/error.hpp"
#include "trace/decode/decoder.hpp"
#include "trace/machine/block.hpp"
#include "trace/sampling.hpp"
#include "trace/source_text.hpp"

namespace gpumem::trace {
namespace {

const Launch& launch_of(const Work& work) {
  if (const auto* launch = std::get_if<Launch>(&work)) return *launch;
  throw Unsupported("a library call has no PTX to trace");
}

void check_fit(const Launch& launch, const Program& program, const Device& device) {
  if (const std::string reason = launch.beyond_limits(); !reason.empty()) throw Unsupported(reason);
  if (launch.grid.volume() == 0 || launch.block.volume() == 0) throw Unsupported("the launch has no threads");
  const uint64_t limit = std::min(device.shared_bytes_per_block, kSharedWindow / 2);
  if (launch.shared_bytes > limit || program.static_shared_bytes() + launch.shared_bytes > limit) {
    throw Unsupported(fmt::format("it needs {} bytes of shared memory, and a block can have {}",
                                  program.static_shared_bytes() + launch.shared_bytes, limit));
  }
}

void set_up_memory(const Program& program, const Launch& launch, const Bindings& bindings) {
  const auto fits = [](const Argument& argument, const Storage& parameter) {
    return argument.bytes.size() == parameter.segment.region.bytes;
  };
  if (!std::ranges::equal(launch.args, program.parameters, fits)) {
    throw InputError(fmt::format("the arguments do not fit the parameters of {}", launch.kernel));
  }
  const auto fill = [](const Segment& segment, const std::string& start) {
    std::memset(segment.host, 0, segment.region.bytes);
    start.copy(reinterpret_cast<char*>(segment.host), start.size());
  };
  for (size_t i = 0; i < launch.args.size(); ++i)
    fill(program.parameters[i].segment, launch.args[i].bound(bindings));
  for (const Storage& variable : program.variables) fill(variable.segment, variable.initial);
}

std::vector<Segment> segments_of(const Launch& launch, const Bindings& bindings) {
  std::vector<Segment> segments;
  for (size_t index = 0; index < bindings.size(); ++index) {
    const auto argument = std::ranges::find_if(launch.args, [&](const Argument& candidate) {
      return std::ranges::count(candidate.pointers, BufferId{index}, &Argument::Pointer::buffer) > 0;
    });
    if (argument == launch.args.end()) continue;
    segments.push_back({fmt::format("the buffer in argument {}", argument - launch.args.begin() + 1),
                        Space::global, bindings[index],
                        reinterpret_cast<std::byte*>(bindings[index].address)});
  }
  return segments;
}

}  // namespace

struct Tracer::LoadedModule {
  const Module& module;
  uint64_t memory_limit;
  ptx::Module syntax = located(module.name(), [&] { return ptx::parse_module(module.ptx()); });
  SourceText source{module};
  std::map<std::string, Program> programs;

  const Program& program(const std::string& kernel) {
    const std::string& symbol = module.kernel(kernel).symbol;
    if (!programs.contains(symbol)) programs[symbol] = located(module.name(), [&] { return decode(symbol); });
    return programs.at(symbol);
  }

  Program decode(const std::string& symbol) const {
    const auto kernel = syntax.functions.find(symbol);
    if (kernel == syntax.functions.end() || !kernel->second.body)
      throw InputError("the PTX lacks the body of " + symbol);
    Program decoded;
    const Linkage linkage(syntax, kernel->second, memory_limit, decoded);
    Decoder decoder(linkage, decoded, module.name());
    for (size_t i = 0; i < decoded.routines.size(); ++i) decoder.decode_function(i);
    return decoded;
  }
};

Tracer::Tracer(Options options) : options_(std::move(options)), memory_(options_.memory_limit) {}

Tracer::~Tracer() = default;

Tracer::LoadedModule& Tracer::loaded(const ModulePtr& module) {
  std::unique_ptr<LoadedModule>& entry = modules_[module];
  if (!entry) entry.reset(new LoadedModule{*module, options_.memory_limit});
  return *entry;
}

Resources Tracer::load(const Work& work) {
  const Launch& launch = launch_of(work);
  const Program& program = loaded(launch.module).program(launch.kernel);
  check_fit(launch, program, device());
  return {.shared_bytes = program.static_shared_bytes() + launch.shared_bytes,
          .local_bytes = launch.stackless ? 0 : program.local_bytes};
}

Execution Tracer::execute(const Work& work, const Bindings& bindings, Needs needs) {
  const Launch& launch = launch_of(work);
  LoadedModule& module = loaded(launch.module);
  const Program& program = module.program(launch.kernel);
  check_fit(launch, program, device());
  set_up_memory(program, launch, bindings);

  Block block(program, launch, segments_of(launch, bindings), std::max(device().multiprocessors, 1));
  const RunBlock run = [&](uint64_t index, uint64_t weight) {
    const uint64_t before = block.instructions;
    block.tally.weight = needs.counts ? weight : 0;
    block.run(index, options_.instruction_budget);
    return block.instructions - before;
  };
  Execution execution;
  try {
    const uint64_t blocks = launch.grid.volume();
    execution.sampled = options_.blocks || needs.every_block
                            ? run_at_most(blocks, options_.blocks.value_or(kAllBlocks), run)
                            : run_within(blocks, options_.whole_launch_instructions, run);
  } catch (const Defect& defect) {
    return {.defect = defect.what()};
  } catch (const Failure& failure) {
    return {.failure = failure.what()};
  }
  instructions_ += block.instructions;
  if (needs.counts) {
    execution.traffic =
        block.tally.traffic(program, [&](const SourceLine& line) { return module.source.at(line.position); });
  }
  return execution;
}

}  // namespace gpumem::trace

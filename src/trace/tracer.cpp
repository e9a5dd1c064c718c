#include "trace/tracer.hpp"

#include <fmt/core.h>

#include "util/error.hpp"
#include "trace/decode/decoder.hpp"
#include "trace/machine/block.hpp"
#include "trace/sampling.hpp"
#include "trace/source_text.hpp"

namespace gpumem::trace {
namespace {

// A spot check runs beside a card's work, and should be over in about a tenth of a second.
constexpr uint64_t kSpotCheckInstructions = 500'000;
constexpr uint64_t kSpotCheckBytes = 16 * kMiB;
constexpr uint64_t kSpotCheckBlocks = 1024;

const Launch& launch_of(const Work& work) {
  if (const auto* launch = std::get_if<Launch>(&work)) return *launch;
  throw Unsupported("a library call has no PTX to trace");
}

void check_fit(const Launch& launch, const Program& program, const Device& device) {
  if (const std::string reason = launch.refusal(); !reason.empty()) throw Unsupported(reason);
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

std::vector<Segment> segments_of(const Launch& launch, const Bindings& bindings, const Needs& needs,
                                 const Options& options, LazyMemory& memory) {
  // A whole launch that is not counted repeats one that has been searched for races, or is a reference.
  const bool is_repeat = !needs.counts && needs.extent == Needs::Extent::whole && !options.blocks;
  std::vector<Segment> segments;
  for (size_t index = 0; index < bindings.size(); ++index) {
    if (!uses(launch, {index})) continue;
    const Buffer* buffer = index < needs.buffers.size() ? &needs.buffers[index] : nullptr;
    segments.push_back({.name = buffer != nullptr ? buffer->name : fmt::format("buffer {}", index),
                        .region = bindings[index],
                        .host = reinterpret_cast<std::byte*>(bindings[index].address),
                        .is_watched = !is_repeat && (buffer == nullptr || buffer->role != Role::in),
                        .pending = memory.pending_in(bindings[index])});
  }
  return segments;
}

// nvcc writes valid PTX, so what cannot be read of it is the tracer's shortcoming and not the user's mistake.
template <class Read>
auto reading(const Module& module, Read read) try {
  return located(module.name(), read);
} catch (const InputError& error) {
  if (module.image() == module.ptx()) throw;
  throw Unsupported(fmt::format("trace cannot read {}", error.what()));
}

}  // namespace

struct Tracer::LoadedModule {
  const Module& module;
  uint64_t memory_limit;
  ptx::Module syntax = reading(module, [&] { return ptx::parse_module(module.ptx()); });
  SourceText source{module};
  std::map<std::string, Program> programs;

  const Program& program(const std::string& kernel) {
    const std::string& symbol = module.kernel(kernel).symbol;
    if (!programs.contains(symbol)) programs[symbol] = reading(module, [&] { return decode(symbol); });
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

// One execution of one launch.
class Tracer::Run {
 public:
  Run(const Options& options, const Program& program, const Launch& launch, const Bindings& bindings,
      const Needs& needs, LazyMemory& memory)
      : block(program, launch, segments_of(launch, bindings, needs, options, memory),
              std::max(options.device.multiprocessors, 1)),
        options_(options),
        needs_(needs),
        memory_(memory),
        sample_{launch.grid} {}

  Block block;

  // Throws what Block::run() throws.
  void run_blocks() {
    const uint64_t blocks = sample_.grid.volume();
    const RunBlock run = std::bind_front(&Run::run_block, this);
    if (needs_.like != nullptr) return run_like(*needs_.like);
    if (needs_.extent == Needs::Extent::spot_check) return spot_check();
    if (options_.blocks || needs_.extent == Needs::Extent::whole) {
      run_at_most(blocks, options_.blocks.value_or(kAllBlocks), run);
    } else {
      run_within(blocks,
                 options_.whole_launch_instructions * (needs_.extent == Needs::Extent::generous ? 10 : 1),
                 run);
    }
  }

  // None if every block ran.
  std::optional<Sample> sample(const Bindings& bindings) {
    if (blocks_run_ == sample_.grid.volume()) return std::nullopt;
    for (const Region buffer : bindings) sample_.buffers.push_back(block.global_shadow.written_in(buffer));
    return std::move(sample_);
  }

 private:
  uint64_t run_block(uint64_t index, uint64_t weight) {
    constexpr size_t kMostListed = 1 << 20;
    const uint64_t before = block.instructions;
    block.tally.weight = needs_.counts ? weight : 0;
    if (++blocks_run_ <= kMostListed) sample_.blocks.push_back(index);
    try {
      block.run(index, weight, options_.instruction_budget);
    } catch (const BudgetSpent& spent) {
      const bool follows_a_gap = blocks_run_ <= index;
      const bool may_wait = block.global_shadow.has_read_signals() &&
                            (block.program.has_fences || block.program.has_atomics || follows_a_gap);
      if (!may_wait || blocks_run_ == sample_.grid.volume())
        throw Failure(fmt::format("{}; --budget allows more", spent.what()));
      throw Unsupported(
          fmt::format("{}. It may be waiting for another block, or doing the work of all: trace runs them "
                      "one after another, and in order only with --blocks all",
                      spent.what()));
    }
    return block.instructions - before;
  }

  void run_like(const Sample& other) {
    // The same blocks run again in the same order, and others only for as long as a sample may take.
    const bool is_same = other.grid == sample_.grid;
    for (const uint64_t index : is_same ? other.blocks : blocks_like(other, sample_.grid)) {
      if (!is_same && blocks_run_ >= 2 && block.instructions > options_.whole_launch_instructions / 4) return;
      run_block(index, 1);
    }
  }

  // Any blocks in any order, each up to any point, are a schedule that a card might choose. So what is found
  // in them is real.
  void spot_check() {
    block.tally.weight = 0;
    memory_.most_filled_bytes = 16 * kSpotCheckBytes;
    for (const uint64_t index : most_telling_blocks(sample_.grid, kSpotCheckBlocks)) {
      if (++blocks_run_ > 3 &&
          (block.instructions > kSpotCheckInstructions || memory_.filled_bytes > kSpotCheckBytes))
        return;
      try {
        block.run(index, 1, kSpotCheckInstructions);
      } catch (const BudgetSpent&) {
        continue;
      }
    }
  }

  const Options& options_;
  const Needs& needs_;
  LazyMemory& memory_;
  Sample sample_;
  uint64_t blocks_run_ = 0;
};

Tracer::Tracer(Options options) : options_(std::move(options)), memory_(options_.memory_limit) {}

Tracer::~Tracer() = default;

Tracer::LoadedModule& Tracer::loaded(const ModulePtr& module) {
  std::unique_ptr<LoadedModule>& entry = modules_[module];
  if (!entry) entry.reset(new LoadedModule{*module, options_.memory_limit});
  return *entry;
}

Figures Tracer::load(const Work& work) {
  const Launch& launch = launch_of(work);
  const Program& program = loaded(launch.module).program(launch.kernel);
  check_fit(launch, program, device());
  return {{"shared_bytes", program.static_shared_bytes() + launch.shared_bytes},
          {"local_bytes", launch.stackless ? 0 : program.local_bytes}};
}

Execution Tracer::execute(const Work& work, const Bindings& bindings, Needs needs) {
  const Launch& launch = launch_of(work);
  LoadedModule& module = loaded(launch.module);
  const Program& program = module.program(launch.kernel);
  check_fit(launch, program, device());
  set_up_memory(program, launch, bindings);

  Run run(options_, program, launch, bindings, needs, memory_);
  Execution execution;
  std::optional<Unsupported> uncovered;
  try {
    run.run_blocks();
    instructions_ += run.block.instructions;
    if (needs.extent != Needs::Extent::spot_check) execution.sample = run.sample(bindings);
    if (needs.counts)
      execution.traffic = run.block.tally.traffic(
          program, [&](const SourceLine& line) { return module.source.at(line.position); });
  } catch (const Defect& defect) {
    execution.defect = defect.what();
  } catch (const Failure& failure) {
    execution.failure = failure.what();
  } catch (const Unsupported& reason) {
    uncovered = reason;
  }

  // A race or an undefined value is the likely cause of whatever followed it.
  const Findings& findings = run.block.findings;
  if (needs.allows_races) execution.allowed_race = findings.race();
  const std::string cause =
      findings.race().empty() || needs.allows_races ? findings.undefined_value() : findings.race();
  if (cause.empty() && uncovered) throw Unsupported(*uncovered);
  if (!cause.empty()) execution.defect = cause, execution.failure.clear();
  return execution;
}

}  // namespace gpumem::trace

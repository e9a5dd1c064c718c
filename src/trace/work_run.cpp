#include "trace/work_run.hpp"

#include <fmt/format.h>

#include "util/error.hpp"
#include "util/overloaded.hpp"

namespace gpumem::trace {
namespace {

using Extent = Needs::Extent;

constexpr uint64_t kMostThreadsOfSpotCheck = 16384;

void initialise(const Segment& segment, const std::string& start) {
  std::memset(segment.host, 0, segment.region.bytes);
  start.copy(reinterpret_cast<char*>(segment.host), start.size());
}

Sample::Written nothing_final(Region buffer) {
  return {.estimated_bytes = static_cast<double>(buffer.bytes)};
}

}  // namespace

WorkRun::WorkRun(const Options& options, LazyMemory& memory, Load load, const Work& work,
                 const Bindings& bindings, const Needs& needs)
    : options_(options),
      memory_(memory),
      load_(std::move(load)),
      work_(work),
      needs_(needs),
      given_(bindings) {}

Bindings WorkRun::place_buffers() {
  Bindings bindings = given_;
  for (const Launch* launch : launches_) {
    for (const Storage& variable : load_(launch->module).program(launch->kernel).variables) {
      const auto placement = std::ranges::find_if(work_.placements, [&](const Placement& each) {
        return each.module == launch->module && each.symbol == variable.symbol;
      });
      if (placement == work_.placements.end() || variables_.contains(variable.segment.host)) continue;
      initialise(variable.segment, variable.initial);
      memory_.copy(variable.segment.region.address, given_.at(placement->buffer.index));
      variables_[variable.segment.host] = {variable.segment, true};
      if (placement->is_written) bindings[placement->buffer.index].address = variable.segment.region.address;
    }
  }
  return bindings;
}

Descriptors WorkRun::descriptors() {
  // Buffers are aligned, so their addresses have room for a texture's channels.
  const auto texture = [](Region region, uint32_t channels) { return region.address | channels; };
  const auto tensor_map = [this](const TensorMap& map, Address tensor) {
    const TensorDescriptor descriptor = TensorDescriptor::of(map, tensor);
    return map.by_address ? Argument::bytes_of(&maps_.emplace_back(descriptor))
                          : Argument::bytes_of(descriptor);
  };
  return {texture, tensor_map};
}

Execution WorkRun::run() {
  const std::vector<const gpumem::Step*> steps = work_.steps();
  for (size_t i = 0; i < steps.size(); ++i) {
    add_traffic(run_step(*steps[i]), i, steps.size() > 1);
    if (execution_.defect.empty() && execution_.failure.empty()) continue;
    // A launch with a race still runs to its end, and its counts hold if no later step would add to them.
    if (i + 1 < steps.size()) execution_.traffic = {};
    break;
  }
  for (size_t i = 0; i < given_.size(); ++i) {
    if (bindings_[i].address != given_[i].address) memory_.copy(given_[i].address, bindings_[i]);
  }
  if (needs_.extent != Extent::spot_check &&
      !std::ranges::all_of(sample_.launches, &Sample::Blocks::is_whole)) {
    sample_.buffers = coverage_.written();
    execution_.sample = std::move(sample_);
  }
  std::ranges::sort(execution_.traffic.lines, {}, [](const LineTraffic& line) {
    return std::tuple(static_cast<int64_t>(line.ideal - line.actual), ~line.actual, line.step, line.file,
                      line.line, line.space, line.op);
  });
  return std::move(execution_);
}

void WorkRun::add_traffic(Traffic traffic, size_t step, bool is_one_of_several) {
  Traffic& total = execution_.traffic;
  total.counts.add(traffic.counts);
  total.of_steps.push_back(traffic.counts);
  for (LineTraffic& line : traffic.lines) {
    if (is_one_of_several) line.step = step;
    total.lines.push_back(std::move(line));
  }
}

Traffic WorkRun::run_step(const gpumem::Step& step) {
  const auto fill = [&](const Fill& each) {
    memory_.fill(each.to.in(bindings_), each.pattern());
    coverage_.add_exact(step);
    return Traffic();
  };
  const auto copy = [&](const Copy& each) {
    memory_.copy_lazily(each.to.in(bindings_).address, each.from.in(bindings_));
    coverage_.reads_incomplete_data(step) ? coverage_.add_inexact(step, true, nothing_final)
                                          : coverage_.add_exact(step);
    return Traffic();
  };
  return std::visit(Overloaded{[&](const Launch& launch) { return run_launch(step, launch); }, fill, copy,
                               [](const LibraryCall&) -> Traffic { throw Unsupported(kNoPtx); }},
                    step);
}

void WorkRun::set_up_memory(const Program& program, const Launch& launch) {
  const auto fits = [](const Argument& argument, const Storage& parameter) {
    return argument.bytes.size() == parameter.segment.region.bytes;
  };
  if (!std::ranges::equal(launch.args, program.parameters, fits))
    throw InputError(fmt::format("the arguments do not fit the parameters of {}", launch.kernel));
  for (size_t i = 0; i < launch.args.size(); ++i)
    initialise(program.parameters[i].segment, launch.args[i].bound(bindings_, descriptors()));
  for (const Storage& variable : program.variables) {
    VariableState& state =
        variables_.try_emplace(variable.segment.host, VariableState{variable.segment}).first->second;
    if (!state.is_set) initialise(variable.segment, variable.initial);
    state.is_set |= std::ranges::contains(launch.written_variables, variable.symbol);
  }
}

// A variable that an earlier step set may be reached through a pointer that it stored.
std::vector<Segment> WorkRun::segments_of(const gpumem::Step& step) const {
  // A whole execution that is not counted repeats one that has been searched for races, or is a reference.
  const bool is_repeat = !needs_.counts && needs_.extent == Extent::whole && !options_.blocks;
  std::vector<Segment> segments;
  for (size_t index = 0; index < bindings_.size(); ++index) {
    const std::optional<Use> use = use_of(step, {index});
    // A variable is a segment already, but through a pointer even a constant one can be written.
    if (!use || (bindings_[index].address != given_[index].address && !use->writes)) continue;
    const Buffer* buffer = index < needs_.buffers.size() ? &needs_.buffers[index] : nullptr;
    segments.push_back({.name = buffer != nullptr ? buffer->name : fmt::format("buffer {}", index),
                        .region = bindings_[index],
                        .host = reinterpret_cast<std::byte*>(bindings_[index].address),
                        .is_watched = !is_repeat && (buffer == nullptr || !buffer->role.is_read_only()),
                        .pending = memory_.pending_in(bindings_[index])});
  }
  for (const TensorDescriptor& map : maps_) {
    const auto address = reinterpret_cast<Address>(&map);
    segments.push_back({"a tensor map",
                        Space::global,
                        {address, sizeof map},
                        reinterpret_cast<std::byte*>(address),
                        !is_repeat});
  }
  for (const auto& [host, variable] : variables_) {
    if (variable.is_set) segments.push_back(variable.segment);
  }
  return segments;
}

LaunchRun::Request WorkRun::request_for(const gpumem::Step& step) const {
  const size_t position = sample_.launches.size();
  const Launch& launch = *launches_[position];
  LaunchRun::Request request{needs_.extent, nullptr, needs_.counts && work_.is_timed(&step)};
  request.may_use_all_cores = needs_.reset != nullptr;

  // Launches are paired with another sample's from the last back, since the last ones write the outputs.
  if (needs_.like != nullptr) {
    const std::vector<Sample::Blocks>& others = needs_.like->launches;
    const size_t from_end = launches_.size() - position;
    const bool is_paired = others.size() == launches_.size() || from_end == 1;
    const Sample::Blocks* other = is_paired ? &others[others.size() - from_end] : nullptr;
    request.like = other != nullptr && !other->is_whole ? other : nullptr;
    request.extent = other != nullptr && other->grid == groups_of(launch) ? Extent::whole : Extent::usual;
  }

  // A later launch whose accesses follow the data needs all of them.
  const auto later = std::span(launches_).subspan(position + 1);
  if (request.extent == Extent::usual && !std::ranges::all_of(later, &Launch::is_oblivious))
    request.extent = Extent::generous;
  return request;
}

Traffic WorkRun::run_launch(const gpumem::Step& step, const Launch& launch) {
  LoadedModule& module = load_(launch.module);
  const Program& program = module.program(launch.kernel);
  set_up_memory(program, launch);
  const bool is_stale = coverage_.reads_incomplete_data(step) ||
                        std::ranges::any_of(program.variables, [&](const Storage& variable) {
                          return !variables_.at(variable.segment.host).is_complete;
                        });
  const bool may_go_astray = is_stale && !launch.is_oblivious;
  sample_.follows_missing_data |= may_go_astray;

  const LaunchRun::Request request = request_for(step);
  if (needs_.extent == Extent::spot_check && launch.cooperative &&
      launch.grid.volume() * launch.block.volume() > kMostThreadsOfSpotCheck)
    throw Unsupported("a cooperative launch cannot be sampled");
  LaunchRun run(options_, program, launch, segments_of(step), request);
  const bool is_left_out = may_go_astray && needs_.extent == Extent::spot_check;
  const bool has_ended = is_left_out || judge(run);
  if (may_go_astray && !(execution_.defect + execution_.failure).empty()) {
    throw Unsupported(
        fmt::format("{} needs data that a sample of an earlier step's blocks leaves out; trace a smaller "
                    "size, or give --blocks all",
                    launch.module->kernel(launch.kernel).name));
  }
  if (!has_ended) return {};

  instructions_ += run.grid.instructions;
  if (sample_.launches.emplace_back(run.blocks_that_ran()).is_whole && !is_stale) {
    coverage_.add_exact(step);
  } else {
    coverage_.add_inexact(step, is_stale, [&](Region buffer) { return run.grid.history.written_in(buffer); });
    for (const Storage& variable : program.variables) {
      if (std::ranges::contains(launch.written_variables, variable.symbol))
        variables_.at(variable.segment.host).is_complete = false;
    }
  }
  return request.counts ? run.grid.tally.traffic(program, std::bind_front(&LoadedModule::describe, &module))
                        : Traffic();
}

// Runs the launch and records what is wrong with it. Says whether it ran to its end.
bool WorkRun::judge(LaunchRun& run) {
  bool has_ended = false;
  std::optional<Unsupported> uncovered;
  try {
    run.run_blocks(memory_);
    has_ended = true;
  } catch (const Defect& defect) {
    execution_.defect = defect.what();
  } catch (const Failure& failure) {
    execution_.failure = failure.what();
  } catch (const Unsupported& reason) {
    uncovered = reason;
  }

  // A race or an undefined value is the likely cause of whatever followed it.
  const Findings& findings = run.grid.findings;
  if (needs_.allows_races && execution_.allowed_race.empty()) execution_.allowed_race = findings.race();
  const std::string cause =
      findings.race().empty() || needs_.allows_races ? findings.undefined_value() : findings.race();
  if (cause.empty() && uncovered) throw Unsupported(*uncovered);
  if (!cause.empty()) execution_.defect = cause, execution_.failure.clear();
  if (!has_ended) execution_.traffic = {};
  return has_ended;
}

}  // namespace gpumem::trace

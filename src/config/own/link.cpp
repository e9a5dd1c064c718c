#include "config/own/link.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "config/own/arguments.hpp"
#include "config/own/symbols.hpp"
#include "util/error.hpp"
#include "util/text.hpp"

namespace gpumem::own {
namespace {

std::string compile_error(const DraftLaunch& launch, const Compiled& module) {
  std::string error = module.blames_kernel ? launch.spec->kernel.where + ": " + module.error : module.error;
  for (const auto& [name, value] : launch.source.defines) {
    if (value.ends_with(".0"))
      error += fmt::format("\n{} is {}, a real number; for a whole one, leave out the point.", name, value);
  }
  return error;
}

// Completes the launches of one variant, in the order in which they run.
class VariantLinker {
 public:
  VariantLinker(const Draft& draft, Variant& variant, Symbols& symbols, const Target& target)
      : draft_(draft), variant_(variant), symbols_(symbols), target_(target) {}

  void link(Launch& launch, const DraftLaunch& pending, const Compiled& module) {
    if (!module.error.empty()) return keep_first(variant_.compile_error, compile_error(pending, module));
    const CompiledKernel& kernel = module.kernels.at(pending.kernel);
    launch.module = module.module;
    launch.kernel = kernel.symbol;
    launch.args = arguments_for(kernel, pending, draft_.point, draft_.experiment.buffers);
    launch.stackless = kernel.stackless;
    launch.registers = kernel.registers;
    launch.is_oblivious = kernel.memory_use.is_oblivious;
    variant_.spills |= kernel.spills;
    if (pending.spec->block.empty()) launch.block = required_block(launch, *pending.spec);
    check_fit(launch, *pending.spec);
    follow_pointers(launch);
    follow_variables(launch, kernel.memory_use, symbols_.buffers_in(module, draft_));
  }

  // Only now is it known which variables some step writes.
  void finish() {
    for (const auto& [module, symbol] : read_variables_) {
      if (!set_variables_.contains({module, symbol}))
        variant_.unset_variables.push_back(variable_name(symbol));
    }
    std::vector<Placement>& placements = variant_.work.placements;
    for (Placement& placement : placements) {
      const Buffer& buffer = draft_.experiment.buffers[placement.buffer.index];
      const bool is_in_one_module = std::ranges::count(placements, placement.buffer, &Placement::buffer) == 1;
      placement.is_written = buffer.role.is_read_only()
                                 ? is_in_one_module && written_placements_.contains(placement.buffer.index)
                                 : use_of(variant_.work, placement.buffer)->writes;
      if (placement.is_written && !is_in_one_module) {
        throw InputError(
            fmt::format("{}: {} writes this variable, but each of its sources has a copy of its own; give "
                        "its steps one source and the same defines",
                        draft_.point.description().buffers[placement.buffer.index].where, variant_.name));
      }
    }
  }

 private:
  using VariableName = std::pair<ModulePtr, std::string>;

  static void keep_first(std::string& known, const std::string& more) {
    if (known.empty()) known = more;
  }

  static Dim3 required_block(const Launch& launch, const LaunchSpec& spec) {
    if (const std::optional<Dim3> block = launch.module->kernel(launch.kernel).required_block) return *block;
    throw InputError(
        spec.where +
        R"(: add the key "block", here or to the benchmark; only a kernel with .reqntid can go without)");
  }

  void check_fit(Launch& launch, const LaunchSpec& spec) {
    // A step says that it needs no cluster, where its variant has one, by asking for one of a single block.
    if (launch.cluster == Dim3() && !launch.module->kernel(launch.kernel).needs_cluster)
      launch.cluster.reset();
    if (const std::string why = launch.beyond_limits(); !why.empty())
      keep_first(variant_.launch_error, spec.where + ": " + why);
    keep_first(variant_.unavailable, launch.module->unfit_for(target_.device.sm));
    if (launch.cluster) keep_first(variant_.unavailable, needs_sm(target_, 90, "a cluster"));
  }

  void follow_pointers(Launch& launch) {
    for (const size_t buffer : escaped_) launch.indirect_uses.emplace_back(BufferId{buffer}, kAnyUse);
    for (const Argument& argument : launch.args) {
      for (const Argument::Hole& hole : argument.holes) {
        if (hole.use.escapes) escaped_.insert(hole.buffer().index);
        if (std::holds_alternative<TensorMap>(hole.content))
          keep_first(variant_.unavailable, needs_sm(target_, 90, "a tensor map"));
      }
    }
  }

  void follow_variables(Launch& launch, const MemoryUse& memory_use,
                        const std::map<std::string, BufferId>& buffers) {
    for (const ModuleVariable& variable : memory_use.variables) {
      const VariableName name{launch.module, variable.symbol};
      const auto buffer = buffers.find(variable.symbol);
      if (variable.use.writes) launch.written_variables.push_back(variable.symbol);
      if (variable.use.writes || variable.has_initialiser || buffer != buffers.end())
        set_variables_.insert(name);
      if (variable.use.reads) read_variables_.insert(name);
      variant_.reads_variables |= variable.use.reads;
      if (buffer == buffers.end()) continue;

      launch.indirect_uses.emplace_back(buffer->second, variable.use);
      if (variable.use.writes) written_placements_.insert(buffer->second.index);
      const Placement placement{buffer->second, launch.module, variable.symbol};
      if (!std::ranges::contains(variant_.work.placements, placement))
        variant_.work.placements.push_back(placement);
    }
  }

  const Draft& draft_;
  Variant& variant_;
  Symbols& symbols_;
  const Target& target_;
  std::set<size_t> escaped_;             // the buffers whose addresses a launch so far may have stored
  std::set<size_t> written_placements_;  // those that a kernel may write through their variable
  std::set<VariableName> read_variables_, set_variables_;
};

void link_variant(Draft& draft, size_t index, const CompiledSources& compiled, Symbols& symbols,
                  const Target& target) {
  Variant& variant = draft.experiment.variants[index];
  VariantLinker linker(draft, variant, symbols, target);
  auto pending = draft.launches[index].begin();
  for (std::vector<Step>* steps : {&variant.work.before, &variant.work.timed, &variant.work.after}) {
    for (Step& step : *steps) {
      if (auto* launch = std::get_if<Launch>(&step)) {
        linker.link(*launch, *pending, *compiled.at(pending->source));
        ++pending;
      }
    }
  }
  linker.finish();
}

void check_all_used(const Description& description, const std::vector<Experiment>& experiments) {
  for (size_t i = 0; i < description.buffers.size(); ++i) {
    const auto uses_it = [&](const Variant& variant) { return use_of(variant.work, {i}).has_value(); };
    if (std::ranges::any_of(
            experiments, [&](const Experiment& each) { return std::ranges::any_of(each.variants, uses_it); }))
      continue;
    const BufferSpec& buffer = description.buffers[i];
    throw InputError(
        buffer.where + ": nothing uses this buffer" +
        (buffer.place == Place::symbol
             ? fmt::format(", as no variant's kernel reaches the variable {}; remove it", buffer.symbol.text)
             : R"(; name it in "args" or in a step, give it a "symbol", or remove it)"));
  }
}

// What the reader of a row should know of how it was set up.
std::string note_on(const Draft& draft, size_t index, const Target& target) {
  const Experiment& experiment = draft.experiment;
  std::vector<std::string> notes;
  if (index == 0) {
    if (std::ranges::any_of(experiment.buffers,
                            [](const Buffer& buffer) { return buffer.is_output() && !buffer.expected; }))
      notes.emplace_back("the reference: its own values are taken on trust");
    for (const std::string& name : draft.point.unused())
      notes.push_back(fmt::format(
          R"(nothing uses the parameter {0}, and a macro needs "defines": {{"{0}": "{0}"}})", name));
  }
  if (!target.traced && !draft.point.description().variants[index].bytes)
    notes.emplace_back(R"(GB/s counts whole buffers, as "bytes" is not given)");
  const auto is_launch = [](const Step& step) { return std::holds_alternative<Launch>(step); };
  if (target.traced && !std::ranges::all_of(experiment.variants[index].work.timed, is_launch))
    notes.emplace_back("its fills and copies are not in the counts");
  return join(notes, "; ");
}

}  // namespace

std::vector<Experiment> link(const Description& description, std::vector<Draft> drafts,
                             const CompiledSources& compiled, const Target& target) {
  std::vector<Experiment> experiments;
  Symbols symbols(description);
  std::set<size_t> compiled_variants;
  for (Draft& draft : drafts) {
    const std::vector<Buffer>& buffers = draft.experiment.buffers;
    for (size_t i = 0; i < description.variants.size(); ++i) {
      link_variant(draft, i, compiled, symbols, target);
      Variant& variant = draft.experiment.variants[i];
      variant.note = note_on(draft, i, target);
      for (size_t buffer = 0; buffer < buffers.size() && !description.variants[i].bytes; ++buffer)
        variant.bytes += use_of(variant.work.timed, {buffer}) ? buffers[buffer].bytes() : 0;
      if (variant.compile_error.empty()) compiled_variants.insert(i);
    }
    experiments.push_back(std::move(draft.experiment));
  }
  // A variant that never compiles may be the one that uses a buffer, and its own error says more.
  if (compiled_variants.size() == description.variants.size()) {
    symbols.check_all_found();
    check_all_used(description, experiments);
  }
  return experiments;
}

}  // namespace gpumem::own

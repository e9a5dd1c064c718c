#include "config/own/suite.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "compile/unit.hpp"
#include "util/error.hpp"
#include "util/text.hpp"
#include "util/units.hpp"
#include "config/config.hpp"
#include "config/own/arguments.hpp"
#include "config/own/buffers.hpp"
#include "suites/finding.hpp"

namespace gpumem::own {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> launch_keys_and(std::vector<std::string> keys) {
  keys.insert(keys.end(), {"source", "include_dirs", "defines", "flags", "grid", "block", "shared_bytes",
                           "args", "bytes", "max_excess", "allow_races"});
  return keys;
}

// A variant's entry, which inherits from its benchmark's.
struct Entry {
  ConfigNode own, benchmark;

  std::string kernel() const { return std::string(trim(own.at("kernel").text())); }
  std::string name() const { return own.find("name") ? own.at("name").text() : kernel(); }

  std::optional<ConfigNode> find(const std::string& key) const {
    return own.find(key) ? own.find(key) : benchmark.find(key);
  }
  ConfigNode at(const std::string& key) const {
    if (!find(key)) own.fail(fmt::format("add the key \"{}\", here or to the benchmark", key));
    return *find(key);
  }

  // The benchmark's value, then the variant's.
  std::vector<ConfigNode> both(const std::string& key) const {
    std::vector<ConfigNode> found;
    for (const ConfigNode* node : {&benchmark, &own}) {
      if (const auto value = node->find(key)) found.push_back(*value);
    }
    return found;
  }
};

std::string existing(const ConfigNode& node, fs::file_type type) {
  const fs::path path = fs::absolute(node.file_path());
  std::error_code absent;
  if (fs::status(path, absent).type() != type) {
    node.fail(fmt::format("there is no {} '{}'; paths are relative to the config",
                          type == fs::file_type::regular ? "file" : "folder", path.string()));
  }
  return path;
}

// All but its kernels.
Source read_source(const Entry& entry, const Point& point) {
  Source source{existing(entry.at("source"), fs::file_type::regular)};
  for (const ConfigNode& list : entry.both("include_dirs")) {
    for (const ConfigNode& folder : list.list())
      source.include_dirs.push_back(existing(folder, fs::file_type::directory));
  }
  for (const ConfigNode& list : entry.both("flags")) {
    for (const ConfigNode& flag : list.list()) source.flags.push_back(flag.text());
  }
  for (const ConfigNode& defines : entry.both("defines")) {
    for (const auto& [name, value] : defines.members()) source.defines[name] = point.define(value);
  }
  return source;
}

// Each entry's source. Entries that differ only in their kernel share one compilation.
std::vector<Source> read_sources(const std::vector<Entry>& entries, const Point& point) {
  std::vector<Source> sources;
  std::map<Source, std::vector<std::string>> kernels;
  for (const Entry& entry : entries) {
    Source source = sources.emplace_back(read_source(entry, point));
    kernels[source].push_back(entry.kernel());
    source.kernels = {entry.kernel()};
    located(entry.own.where(), [&] { check_source(source); });
  }
  for (Source& source : sources) source.kernels = kernels.at(source);
  return sources;
}

Dim3 read_dimensions(const ConfigNode& node, const Point& point) {
  const std::vector<ConfigNode> extents = node.filled_list();
  if (extents.size() > 3) node.fail("give one, two or three dimensions");
  const auto extent = [&](size_t i) -> uint64_t {
    return i < extents.size() ? point.integer(extents[i], 1, kLargestSize) : 1;
  };
  return {extent(0), extent(1), extent(2)};
}

// Fills in what the compiler and the kernel's code say.
void adopt(const CompiledKernel& kernel, Variant& variant, size_t buffers, const Device& device) {
  auto& launch = std::get<Launch>(variant.work);
  launch.module = kernel.module;
  launch.kernel = kernel.symbol;
  launch.stackless = kernel.stackless;
  launch.registers = kernel.registers;
  variant.spills = kernel.spills;
  variant.unavailable = kernel.module->unfit_for(device.sm);

  variant.buffer_uses.resize(buffers);
  for (size_t i = 0; i < launch.args.size(); ++i) {
    for (const Argument::Pointer& pointer : launch.args[i].pointers)
      variant.buffer_uses[pointer.buffer.index].add(kernel.memory_use.through(i, pointer.offset));
  }
  for (const ModuleVariable& variable : kernel.memory_use.variables) {
    variant.reads_variables |= variable.use.reads;
    if (variable.use.writes) {
      launch.written_variables.push_back(variable.symbol);
    } else if (variable.use.reads && !variable.has_initialiser) {
      variant.unset_variables.push_back(variable_name(variable.symbol));
    }
  }
}

void read_tolerances(const ConfigNode& benchmark, Variant& variant) {
  if (const auto tolerance = benchmark.find("tolerance")) {
    variant.tolerance = tolerance->number();
    if (*variant.tolerance < 0 || *variant.tolerance >= 1)
      tolerance->fail("a tolerance is relative: use 0 to less than 1");
  }
  if (const auto absolute = benchmark.find("absolute_tolerance")) {
    variant.absolute_tolerance = absolute->number();
    if (variant.absolute_tolerance < 0) absolute->fail("a tolerance cannot be negative");
    variant.tolerance = variant.tolerance.value_or(0);
  }
}

Variant read_variant(const Entry& entry, const Point& point, const std::vector<Buffer>& buffers,
                     const Compiled* compiled, const Device& device) {
  Variant variant{.name = entry.name()};
  const CompiledKernel* kernel = compiled != nullptr ? &compiled->kernels.at(entry.kernel()) : nullptr;
  if (kernel != nullptr && !kernel->error.empty())
    variant.compile_error = std::exchange(kernel, nullptr)->error;

  Launch launch{.grid = read_dimensions(entry.at("grid"), point),
                .block = read_dimensions(entry.at("block"), point),
                .args = read_arguments(entry.at("args"), point, buffers, entry.kernel(), kernel)};
  if (const auto bytes = entry.find("shared_bytes")) launch.shared_bytes = point.integer(*bytes, 0, kGiB);
  if (const std::string why = launch.beyond_limits(); !why.empty())
    variant.launch_error = entry.own.where() + ": " + why;
  variant.work = std::move(launch);
  if (kernel != nullptr) adopt(*kernel, variant, buffers.size(), device);

  if (const auto allowed = entry.find("allow_races")) variant.allows_races = allowed->boolean();
  if (const auto probe = entry.own.find("probe")) variant.probe = probe->boolean();
  read_tolerances(entry.benchmark, variant);
  if (const auto limit = entry.own.find("max_excess")) variant.max_excess = read_max_excess(*limit);
  if (const auto bytes = entry.find("bytes")) {
    variant.bytes = point.integer(*bytes, 0, kLargestSize);
  } else {
    for (size_t i = 0; i < buffers.size(); ++i)
      variant.bytes += uses(variant.work, {i}) ? buffers[i].bytes() : 0;
  }
  return variant;
}

void build(Experiment& experiment, const Target& target, const std::vector<Entry>& entries,
           FileCache& files) {
  const ConfigNode& benchmark = entries.front().benchmark;
  const Point point(experiment.params);
  experiment.is_own = true;
  for (const auto& [name, node] : benchmark.at("buffers").members()) {
    if (experiment.params.contains(name)) node.fail("a parameter has this name too; rename one of them");
    experiment.add(read_buffer(name, node, point, files));
  }

  const std::vector<Source> sources = read_sources(entries, point);
  for (size_t i = 0; i < entries.size(); ++i) {
    experiment.variants.push_back(
        read_variant(entries[i], point, experiment.buffers, target.compile(sources[i]), target.device));
  }

  Variant& first = experiment.variants.front();
  if (first.probe) entries.front().own.fail("the first variant is the baseline, and cannot be a probe");
  std::vector<std::string> notes;  // the first variant's, to begin with
  if (std::ranges::any_of(experiment.buffers,
                          [](const Buffer& buffer) { return buffer.is_output() && !buffer.expected; }))
    notes.emplace_back("the reference: its own values are taken on trust");
  for (const std::string& name : point.unused())
    notes.push_back(fmt::format(
        R"(nothing uses the parameter {0}, and a macro needs "defines": {{"{0}": "{0}"}})", name));
  for (size_t i = 0; i < entries.size(); ++i) {
    if (!target.traced && !entries[i].find("bytes"))
      notes.emplace_back(R"(GB/s counts whole buffers, as "bytes" is not given)");
    experiment.variants[i].note = join(std::exchange(notes, {}), "; ");
  }
}

// Results write a point as name=value pairs with spaces between them.
std::string own_value(const std::string& text) {
  std::string value(trim(text));
  if (value.empty() || printable(value).find(' ') != std::string::npos) {
    throw InputError(fmt::format("'{}' must be one number or one word", text));
  }
  const bool is_size =
      std::isdigit(static_cast<unsigned char>(value[0])) != 0 && lowercase(value).ends_with("ib");
  return is_size ? std::to_string(parse_bytes(value)) : value;
}

}  // namespace

SuitePtr read_suite(const ConfigNode& benchmark, std::vector<std::string>& files) {
  benchmark.allow_keys(launch_keys_and(
      {"name", "question", "params", "buffers", "variants", "tolerance", "absolute_tolerance"}));
  const auto suite = std::make_shared<Suite>();
  std::vector<Entry> entries;
  for (const ConfigNode& node : benchmark.at("variants").filled_list()) {
    node.allow_keys(launch_keys_and({"kernel", "name", "probe"}));
    const Entry& entry = entries.emplace_back(Entry{node, benchmark});
    if (trim(entry.name()).empty() ||
        std::ranges::count(suite->variants, entry.name(), &VariantInfo::name) > 0) {
      node.fail(fmt::format("'{}' does not tell this variant from the others; give it a \"name\" of its own",
                            entry.name()));
    }
    suite->variants.push_back({entry.name()});
    files.push_back(entry.at("source").file_path());
  }
  for (const auto& [name, buffer] : benchmark.at("buffers").members())
    std::ranges::copy(data_files_of(buffer), std::back_inserter(files));
  if (const auto params = benchmark.find("params")) {
    for (const auto& [name, values] : params->members()) {
      if (!is_identifier(name)) values.fail("a parameter's name is letters, digits and underscores");
      suite->parameters.push_back({name, "", own_value, always({})});
    }
  }

  const auto name = benchmark.find("name");
  const auto question = benchmark.find("question");
  suite->name = name ? name->text() : entries.front().at("source").file_path().stem().string();
  if (trim(suite->name).empty()) benchmark.fail("give this benchmark a \"name\"");
  suite->question = question ? question->text() : "How do these kernels compare?";
  suite->finding = fastest_finding;
  suite->build = [entries, data = std::make_shared<FileCache>()](Experiment& experiment,
                                                                 const Target& target) {
    build(experiment, target, entries, *data);
  };
  return suite;
}

}  // namespace gpumem::own

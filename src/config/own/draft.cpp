#include "config/own/draft.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "compile/unit.hpp"
#include "config/own/tensor_maps.hpp"
#include "experiment/dtype.hpp"
#include "util/error.hpp"
#include "util/expression.hpp"
#include "util/lists.hpp"
#include "util/overloaded.hpp"
#include "util/text.hpp"
#include "util/units.hpp"

namespace gpumem::own {
namespace {

// Works out the steps of one variant.
class StepDrafter {
 public:
  StepDrafter(const Point& point, std::span<const Buffer> buffers) : point_(point), buffers_(buffers) {}

  std::vector<Step> operator()(const std::vector<StepSpec>& specs) {
    std::vector<Step> steps;
    steps.reserve(specs.size());
    for (const StepSpec& spec : specs)
      steps.push_back(std::visit([&](const auto& each) -> Step { return draft(each); }, spec));
    return steps;
  }

  // Kernels of one file go into one module, so that they share its variables.
  std::vector<DraftLaunch> launches() {
    std::map<Source, std::set<std::string>> kernels;
    for (const DraftLaunch& launch : launches_) kernels[launch.source].insert(launch.kernel);
    for (DraftLaunch& launch : launches_) {
      const std::set<std::string>& together = kernels.at(launch.source);
      launch.source.kernels.assign(together.begin(), together.end());
      located(launch.spec->where, [&] { check_source(launch.source); });
    }
    return std::move(launches_);
  }

 private:
  Launch draft(const LaunchSpec& spec) {
    DraftLaunch& pending = launches_.emplace_back();
    pending.spec = &spec;
    pending.source = {spec.source, spec.include_dirs, {}, spec.flags};
    pending.kernel = point_.with_braces_filled(spec.kernel);
    for (const auto& [name, value] : spec.defines) pending.source.defines[name] = point_.define(value);
    for (const ArgumentSpec& argument : spec.args) {
      std::vector<Value>& values = pending.args.emplace_back();
      for (const ValueSpec& value : argument.values) values.push_back(value_of(value));
    }
    Launch launch{
        .grid = dimensions(spec.grid), .block = dimensions(spec.block), .cooperative = spec.cooperative};
    if (spec.shared_bytes) launch.shared_bytes = point_.integer(*spec.shared_bytes, 0, kGiB);
    if (!spec.cluster.empty()) launch.cluster = dimensions(spec.cluster);
    return launch;
  }

  Fill draft(const FillSpec& spec) {
    const Slice to = destination(spec.to, bytes_of(spec.count, spec.to));
    return {to, buffer_of(to).type, element_at(point_, spec.value, buffer_of(to))};
  }

  Copy draft(const CopySpec& spec) {
    const uint64_t bytes = bytes_of(spec.count, spec.from);
    const Copy copy{destination(spec.to, bytes), part(spec.from, bytes)};
    const Buffer &from = buffer_of(copy.from), &to = buffer_of(copy.to);
    if (from.type != to.type && from.type != DType::u8 && to.type != DType::u8) {
      point_.fail(spec.to.where,
                  fmt::format("'{}' holds {} and '{}' {}, and a copy converts nothing; use a kernel",
                              from.name, name_of(from.type), to.name, name_of(to.type)));
    }
    if (&from == &to &&
        std::max(copy.from.offset, copy.to.offset) < std::min(copy.from.offset, copy.to.offset) + bytes)
      point_.fail(spec.to.where, "the copy overlaps its own source; copy through a scratch buffer");
    return copy;
  }

  const Buffer& buffer_of(const Slice& slice) const { return buffers_[slice.buffer.index]; }

  // Of `count` elements, or of all from `start` on.
  uint64_t bytes_of(const std::optional<Formula>& count, const Formula& start) const {
    const Slice slice = slice_at(point_, start, buffers_);
    const uint64_t size = size_of(buffer_of(slice).type);
    const uint64_t rest = buffer_of(slice).bytes() - slice.offset;
    return count ? size * point_.integer(*count, 1, static_cast<int64_t>(rest / size)) : rest;
  }

  Slice part(const Formula& start, uint64_t bytes) {
    Slice slice = slice_at(point_, start, buffers_);
    const Buffer& buffer = buffer_of(slice);
    if (bytes > buffer.bytes() - slice.offset) {
      point_.fail(
          start.where,
          fmt::format(R"(the step moves {} bytes, and '{}' has {} from there on; give the step a "count")",
                      bytes, buffer.name, buffer.bytes() - slice.offset));
    }
    if (bytes < buffer.bytes()) slice.bytes = bytes;
    return slice;
  }

  Slice destination(const Formula& start, uint64_t bytes) {
    const Slice slice = part(start, bytes);
    if (buffer_of(slice).role.is_read_only()) {
      throw InputError(
          fmt::format("{}: '{}' must come back unchanged; to write it, make its role scratch or inout",
                      start.where, buffer_of(slice).name));
    }
    return slice;
  }

  Dim3 dimensions(const std::vector<Formula>& extents) const {
    const auto extent = [&](size_t i) -> uint64_t {
      return i < extents.size() ? point_.integer(extents[i], 1, kLargestSize) : 1;
    };
    return {extent(0), extent(1), extent(2)};
  }

  Value value_of(const ValueSpec& spec) {
    const auto of_map = [&](const TensorMapSpec& map) {
      return Value{map.where, tensor_map_at(point_, map, buffers_)};
    };
    const auto of_formula = [&](const Formula& formula) -> Value {
      const std::optional<Slice> slice =
          spec.stated_type ? std::nullopt : find_slice(point_, formula, buffers_);
      return slice ? Value{formula.where, *slice}
                   : Value{formula.where, number_of(formula), spec.stated_type, &formula};
    };
    return std::visit(Overloaded{of_map, of_formula}, spec.content);
  }

  // A misspelt name at its start may as well be a buffer's.
  Number number_of(const Formula& formula) const try {
    return point_.number(formula);
  } catch (const InputError&) {
    const std::string first(trim(formula.text.substr(0, formula.text.find('+'))));
    std::vector<std::string> known = point_.names();
    if (!is_identifier(first) || std::ranges::contains(known, first)) throw;
    known.append_range(each_of(buffers_, &Buffer::name));
    throw InputError(formula.where + ": " + unknown_name("buffer or parameter", first, known));
  }

  const Point& point_;
  std::span<const Buffer> buffers_;
  std::vector<DraftLaunch> launches_;
};

}  // namespace

std::optional<Draft> draft_at(const Description& description, const Params& params, const Device& device,
                              FileCache& files) {
  Draft draft{{description, params, device}, {.suite = description.name, .params = params, .is_own = true}};
  const Point& point = draft.point;
  if (description.condition && as_real(point.number(*description.condition)) == 0) return std::nullopt;
  for (const auto& [name, formula] : description.derived)
    point.text({name});  // a mistake in an unused one shows too

  Experiment& experiment = draft.experiment;
  for (const BufferSpec& buffer : description.buffers) experiment.add(buffer_at(point, buffer, files));

  for (const VariantSpec& spec : description.variants) {
    Variant& variant =
        experiment.variants.emplace_back(Variant{.name = spec.name,
                                                 .probe = spec.probe,
                                                 .allows_races = spec.allows_races,
                                                 .tolerance = description.tolerance,
                                                 .absolute_tolerance = description.absolute_tolerance,
                                                 .max_excess = spec.max_excess});
    StepDrafter drafter(point, experiment.buffers);
    variant.work.before = drafter(spec.before);
    variant.work.timed = drafter(spec.timed);
    variant.work.after = drafter(spec.after);
    draft.launches.push_back(drafter.launches());
    if (spec.bytes) variant.bytes = point.integer(*spec.bytes, 0, kLargestSize);
    if (spec.flops) variant.flops = point.integer(*spec.flops, 0, INT64_MAX);
  }
  return draft;
}

}  // namespace gpumem::own

#include "trace/machine/tally.hpp"

#include "model/bypass.hpp"
#include "trace/machine/block.hpp"

namespace gpumem::trace {
namespace {

struct Column {
  model::Space space;
  Tally::Kind kind;
  const char* op;
  std::optional<MetricId> total;
};

constexpr std::array<Column, 8> kColumns{{
    {model::Space::global, Tally::Kind::load, "load", MetricId("global_load_sectors")},
    {model::Space::global, Tally::Kind::store, "store", MetricId("global_store_sectors")},
    {model::Space::local, Tally::Kind::load, "load", MetricId("local_sectors")},
    {model::Space::local, Tally::Kind::store, "store", MetricId("local_sectors")},
    {model::Space::shared, Tally::Kind::load, "load", MetricId("shared_load_wavefronts")},
    {model::Space::shared, Tally::Kind::store, "store", MetricId("shared_store_wavefronts")},
    {model::Space::shared, Tally::Kind::atomic, "atomic"},
    {model::Space::shared, Tally::Kind::async_copy, "cp.async"},
}};

}  // namespace

// A lane's address is its target plus `shift`, less `stride` for each lane before it.
GPUMEM_LANE_LOOPS model::Request Tally::request_of(Shape shape, const Targets& targets, Address shift,
                                                   uint64_t stride) {
  model::Request request;
  request.space = shape.space;
  request.op = shape.op;
  request.width = shape.width;
  request.active = shape.lanes;
  for (int lane = 0; lane < kLanes; ++lane, shift -= stride) {
    request.address[lane] = reinterpret_cast<Address>(targets.host[lane]) + shift;
  }
  return request;
}

GPUMEM_LANE_LOOPS model::Cost Tally::shared_cost(Shape shape, const Targets& targets, Address shift) {
  PerLane<uint32_t> offsets;
  for (int lane = 0; lane < kLanes; ++lane)
    offsets[lane] = reinterpret_cast<Address>(targets.host[lane]) + shift;
  const uint64_t key = hash(uint64_t{offsets[0]} << 32 | offsets[kLanes - 1],
                            shape.lanes + shape.width + static_cast<int>(shape.op));
  Answer& answer = answers_[key % kAnswers];
  if (answer.shape != shape || answer.offsets != offsets)
    answer = {shape, offsets, model::cost_of(request_of(shape, targets, shift, 0))};
  return answer.cost;
}

void Tally::add(Warp& warp, const Targets& targets, Shape shape, Address offset, Kind kind) {
  AddressSpace& memory = warp.block.memory;
  const auto shift_from = [&](const std::byte* origin) { return offset - reinterpret_cast<Address>(origin); };
  const model::Cost cost =
      shape.space == model::Space::shared ? shared_cost(shape, targets, shift_from(memory.shared()))
      : shape.space == model::Space::global
          ? model::cost_of(request_of(shape, targets, offset, 0))
          : model::cost_of(
                request_of(shape, targets, shift_from(memory.stack(warp.thread(0))), memory.stack_size()));
  add(warp, shape.space, kind, cost);
}

void Tally::count_bypassing_copy(Warp& warp, const Targets& sources, const Targets& targets) {
  if (weight == 0) return;
  const Shape shape{model::Space::shared, model::Op::store, model::kWidestLane, sources.global};
  const Address shift = -reinterpret_cast<Address>(warp.block.memory.shared());
  add(warp, shape.space, Kind::async_copy,
      model::bypassing_copy_cost(request_of(shape, sources, 0, 0), request_of(shape, targets, shift, 0)));
}

void Tally::add(Warp& warp, model::Space space, Kind kind, model::Cost cost) {
  const LineId line = warp.block.program.lines[warp.line()].counted_at;
  Sum& sum = lines_[line][static_cast<size_t>(space)][static_cast<size_t>(kind)];
  sum.requests += weight;
  sum.actual += weight * cost.count;
  sum.ideal += weight * cost.ideal;
  sum.worst_excess = std::max<int64_t>(sum.worst_excess, cost.excess());
}

Traffic Tally::traffic(const Program& program,
                       const std::function<std::string(const SourceLine&)>& text_of) const {
  Traffic traffic;
  for (const Column& column : kColumns) {
    if (column.total) traffic.counts[*column.total] = 0;
  }
  for (size_t i = 0; i < lines_.size(); ++i) {
    const SourceLine& line = program.lines[i];
    for (const Column& column : kColumns) {
      const Sum& sum = lines_[i][static_cast<size_t>(column.space)][static_cast<size_t>(column.kind)];
      if (sum.requests == 0) continue;
      if (column.total) traffic.counts.add(*column.total, static_cast<double>(sum.actual));
      traffic.lines.push_back({line.file, line.position.line, text_of(line), name_of(column.space), column.op,
                               sum.requests, sum.actual, sum.ideal, sum.worst_excess});
    }
  }
  return traffic;
}

}  // namespace gpumem::trace

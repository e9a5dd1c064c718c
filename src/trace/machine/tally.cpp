#include "trace/machine/tally.hpp"

#include "model/bypass.hpp"
#include "trace/machine/block.hpp"

namespace gpumem::trace {
namespace {

struct Column {
  model::Space rule;
  const char *space, *op;
  MetricId total;
};

// In the order of Tally::Kind.
constexpr std::array<Column, Tally::kKinds> kColumns{{
    {model::Space::global, "global", "load", "global_load_sectors"},
    {model::Space::global, "global", "store", "global_store_sectors"},
    {model::Space::global, "global", "atomic", "global_atomic_sectors"},
    {model::Space::local, "local", "load", "local_sectors"},
    {model::Space::local, "local", "store", "local_sectors"},
    {model::Space::shared, "shared", "load", "shared_load_wavefronts"},
    {model::Space::shared, "shared", "store", "shared_store_wavefronts"},
    {model::Space::shared, "shared", "atomic", "shared_atomic_wavefronts"},
    {model::Space::shared, "shared", "cp.async", "async_copy_wavefronts"},
    {model::Space::shared, "shared", "wgmma", "wgmma_wavefronts"},
    {model::Space::global, "cluster", "load", "cluster_sectors"},
    {model::Space::global, "cluster", "store", "cluster_sectors"},
    {model::Space::global, "cluster", "atomic", "cluster_sectors"},
    {model::Space::constant, "constant", "load", "constant_replays"},
    {model::Space::texture, "texture", "load", "texture_sectors"},
    {model::Space::global, "global", "bulk load", "bulk_load_sectors"},
    {model::Space::global, "global", "bulk store", "bulk_store_sectors"},
}};

// A lane's address is its target plus `shift`, less `stride` for each lane before it.
GPUMEM_VECTOR_LOOPS model::Request request_of(RequestShape shape, const Targets& targets, Address shift,
                                              uint64_t stride = 0) {
  model::Request request;
  std::tie(request.space, request.op, request.width) = std::tie(shape.space, shape.op, shape.width);
  request.active = shape.lanes;
  for (int lane = 0; lane < kLanes; ++lane, shift -= stride)
    request.address[lane] = reinterpret_cast<Address>(targets.host[lane]) + shift;
  return request;
}

GPUMEM_VECTOR_LOOPS bool differ_in_upper_halves(const Targets& targets) {
  Address differences = 0;
  for (const std::byte* host : targets.host)
    differences |= reinterpret_cast<Address>(host) ^ reinterpret_cast<Address>(targets.host[0]);
  return differences >> 32 != 0;
}

}  // namespace

void Tally::count_request(Warp& warp, Kind kind, const Targets& targets, Mask lanes, model::Op op,
                          Region part) {
  const RequestShape shape{kColumns[static_cast<size_t>(kind)].rule, op, static_cast<int>(part.bytes), lanes};
  if (shape.space == model::Space::local) {
    AddressSpace& memory = warp.block.memory;
    const Address shift = part.address - reinterpret_cast<Address>(memory.stack(warp.thread(0)));
    add(warp, kind, model::cost_of(request_of(shape, targets, shift, memory.stack_size())));
  } else if (shape.space != model::Space::shared && differ_in_upper_halves(targets)) {
    add(warp, kind, model::cost_of(request_of(shape, targets, part.address)));
  } else {
    add(warp, kind, warp.block.patterns.place(shape, targets.host, part.address).pattern.cost);
  }
  if (kind == Kind::global_atomic) enqueue(warp, request_of(shape, targets, part.address));
}

void Tally::enqueue(const Warp& warp, model::Request atomics) {
  for (model::LaneMask rest = atomics.active; rest != 0; rest &= ~atomics.active) {
    const Address line = atomics.address[std::countr_zero(rest)] / model::kLineBytes;
    atomics.active = 0;
    model::for_each_lane(rest, [&](int lane) {
      atomics.active |= atomics.address[lane] / model::kLineBytes == line ? bit(lane) : 0;
    });
    const uint64_t sectors = std::has_single_bit(atomics.active) ? 1 : model::cost_of(atomics).count;
    Queue& queue = queues_.try_emplace(line, Queue{.block = warp.block.number}).first->second;
    queue.sectors += sectors;
    queue.weighted_sectors += sectors * weight;
    queue.has_several_blocks |= queue.block != warp.block.number;
  }
}

GPUMEM_VECTOR_LOOPS void Tally::count_bypassing_copy(Warp& warp, const Targets& sources,
                                                     const Targets& targets) {
  if (weight == 0) return;
  // Moving all sources or all targets by whole lines changes nothing.
  const auto first_line = [&](const Targets& side) {
    return reinterpret_cast<Address>(side.host[first_lane(sources.global)]) / model::kLineBytes *
           model::kLineBytes;
  };
  const Address source_line = first_line(sources), target_line = first_line(targets);
  PerLane<uint64_t> from;
  PerLane<uint32_t> to;
  for (int lane = 0; lane < kLanes; ++lane) {
    from[lane] = reinterpret_cast<Address>(sources.host[lane]) - source_line;
    to[lane] = reinterpret_cast<Address>(targets.host[lane]) - target_line;
  }
  copy_answers_.resize(kCopyAnswers);
  CopyAnswer& answer =
      copy_answers_[hash(from.back() + sources.global, uint64_t{to.front()} << 32 | to.back()) %
                    kCopyAnswers];
  if (answer.lanes != sources.global || answer.sources != from || answer.targets != to) {
    model::Request copy =
        request_of({model::Space::shared, model::Op::cp_async, model::kWidestLane, sources.global}, targets,
                   -reinterpret_cast<Address>(warp.block.memory.shared()));
    copy.source = from;
    answer = {sources.global, from, to, model::bypassing_copy_sectors(copy), model::cost_of(copy)};
  }
  add(warp, Kind::global_load, answer.in_global);
  add(warp, Kind::shared_copy, answer.in_shared);
}

void Tally::Sum::add(const Sum& more) {
  requests += more.requests;
  actual += more.actual;
  ideal += more.ideal;
  worst_excess = std::max(worst_excess, more.worst_excess);
}

void Tally::add(const Warp& warp, Kind kind, model::Cost cost) {
  if (weight == 0) return;
  const LineId line = warp.block.program.lines[warp.line()].counted_at;
  lines_[line][static_cast<size_t>(kind)].add(
      {weight, weight * cost.count, weight * cost.ideal, static_cast<uint64_t>(cost.excess())});
}

void Tally::add(const Tally& other) {
  for (size_t line = 0; line < lines_.size(); ++line) {
    for (size_t kind = 0; kind < kKinds; ++kind) lines_[line][kind].add(other.lines_[line][kind]);
  }
}

Traffic Tally::traffic(const Program& program,
                       const std::function<void(const SourceLine&, LineTraffic&)>& fill_in) const {
  Traffic traffic;
  for (const Column& column : kColumns) traffic.counts[column.total] = 0;
  for (size_t i = 0; i < lines_.size(); ++i) {
    for (size_t kind = 0; kind < kKinds; ++kind) {
      const Sum& sum = lines_[i][kind];
      const Column& column = kColumns[kind];
      if (sum.requests == 0) continue;
      // The card counts only what a constant load takes beyond its first address.
      traffic.counts.add(
          column.total,
          static_cast<double>(sum.actual - (column.rule == model::Space::constant ? sum.ideal : 0)));
      LineTraffic& line = traffic.lines.emplace_back();
      fill_in(program.lines[i], line);
      std::tie(line.space, line.op) = std::pair(column.space, column.op);
      std::tie(line.requests, line.actual, line.ideal, line.worst_excess) =
          std::tie(sum.requests, sum.actual, sum.ideal, sum.worst_excess);
    }
  }

  // In a sample, a line that only one block reached is taken to be that block's own.
  uint64_t longest = 0;
  for (const auto& [line, queue] : queues_)
    longest = std::max(longest, queue.has_several_blocks ? queue.weighted_sectors : queue.sectors);
  traffic.counts["atomic_contention"] = static_cast<double>(longest);
  return traffic;
}

}  // namespace gpumem::trace

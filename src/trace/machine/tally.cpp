#include "trace/machine/tally.hpp"

#include "trace/machine/block.hpp"

namespace gpumem::trace {
namespace {

struct Column {
  model::Space space;
  model::Op op;
  std::optional<uint64_t> Traffic::* total;
};

constexpr std::array<Column, 6> kColumns{{
    {model::Space::global, model::Op::load, &Traffic::global_load_sectors},
    {model::Space::global, model::Op::store, &Traffic::global_store_sectors},
    {model::Space::local, model::Op::load, &Traffic::local_sectors},
    {model::Space::local, model::Op::store, &Traffic::local_sectors},
    {model::Space::shared, model::Op::load, &Traffic::shared_load_wavefronts},
    {model::Space::shared, model::Op::store, &Traffic::shared_store_wavefronts},
}};

}  // namespace

void Tally::count(Warp& warp, const Targets& targets, model::Space space, Mask lanes, model::Op op,
                  Region part) {
  if (lanes == 0 || weight == 0) return;
  AddressSpace& memory = warp.block.memory;
  const std::byte* origin = space == model::Space::shared ? memory.shared() : nullptr;
  if (space == model::Space::local) origin = memory.stack(warp.thread(0));
  const uint64_t stride = space == model::Space::local ? memory.stack_size() : 0;

  model::Request request;
  request.space = space;
  request.op = op;
  request.width = static_cast<int>(part.bytes);
  request.active = lanes;
  const Address shift = part.address - reinterpret_cast<Address>(origin);
  for (int lane = 0; lane < kLanes; ++lane) {
    request.address[lane] = reinterpret_cast<Address>(targets.host[lane]) + shift - lane * stride;
  }
  const model::Cost cost = model::cost_of(request);

  const model::Op direction = op == model::Op::store ? op : model::Op::load;
  Sum& sum = lines_[warp.line()][static_cast<size_t>(space)][static_cast<size_t>(direction)];
  sum.requests += weight;
  sum.actual += weight * cost.count;
  sum.ideal += weight * cost.ideal;
  sum.worst_excess = std::max<int64_t>(sum.worst_excess, cost.excess());
}

Traffic Tally::traffic(const Program& program,
                       const std::function<std::string(const SourceLine&)>& text_of) const {
  Traffic traffic;
  for (const Column& column : kColumns) traffic.*column.total = 0;
  for (size_t i = 0; i < lines_.size(); ++i) {
    const SourceLine& line = program.lines[i];
    for (const Column& column : kColumns) {
      const Sum& sum = lines_[i][static_cast<size_t>(column.space)][static_cast<size_t>(column.op)];
      if (sum.requests == 0) continue;
      *(traffic.*column.total) += sum.actual;
      traffic.lines.push_back({line.file, line.position.line, text_of(line), name_of(column.space),
                               name_of(column.op), sum.requests, sum.actual, sum.ideal, sum.worst_excess});
    }
  }
  std::ranges::stable_sort(traffic.lines, std::greater{}, [](const LineTraffic& line) {
    return std::pair(static_cast<int64_t>(line.actual - line.ideal), line.actual);
  });
  return traffic;
}

}  // namespace gpumem::trace

#include "trace/machine/doubts.hpp"

#include "trace/machine/block.hpp"

namespace gpumem::trace {

void Doubts::check_load(Warp& warp, Reg reg, int lane, const std::byte* host, uint64_t bytes) {
  const auto offset = static_cast<uint32_t>(host - warp.block.memory.shared());
  if (warp.block.shadow.is_any_written({offset, bytes})) return;
  registers_.resize(warp.block.program.registers);
  registers_[reg][lane] = {true, warp.line(), static_cast<uint16_t>(lane), offset};
}

void Doubts::require_certain(Warp& warp, Reg reg, Mask lanes) {
  for (const int lane : LanesOf{lanes}) {
    const Origin origin = registers_[reg][lane];
    if (origin.exists) warp.block.shadow.suspect(warp, origin.lane, origin.line, origin.offset);
  }
}

Doubts::Origin Doubts::origin_of_result(Warp& warp, const DataFlow& flow, int lane) {
  const auto origin = [&](size_t i) { return registers_[flow.inputs[i]][lane]; };
  const auto value = [&](size_t i) { return warp[flow.inputs[i]].low[lane]; };
  const auto decides = [&](size_t i, uint32_t absorbing) {
    return !origin(i).exists && value(i) == absorbing;
  };
  switch (flow.rule) {
    case DataFlow::Rule::select: return std::max(origin(2), origin(value(2) != 0 ? 0 : 1));
    case DataFlow::Rule::conjunction:
    case DataFlow::Rule::disjunction: {
      const uint32_t absorbing = flow.rule == DataFlow::Rule::conjunction ? 0 : ~0U;
      return decides(0, absorbing) || decides(1, absorbing) ? Origin{} : std::max(origin(0), origin(1));
    }
    case DataFlow::Rule::permutation: {  // like a load, it is in doubt only if all its bytes are
      const uint32_t from_second = value(2) & 0x4444;
      return from_second == 0        ? origin(0)
             : from_second == 0x4444 ? origin(1)
                                     : std::min(origin(0), origin(1));
    }
    default: break;
  }
  Origin any;
  for (size_t i = 0; i < flow.inputs.size(); ++i) any = std::max(any, origin(i));
  return any;
}

void Doubts::follow(Warp& warp, const DataFlow& flow, Mask lanes) {
  if (flow.guard != kNoReg) {
    require_certain(warp, flow.guard, lanes);
    lanes &= warp[flow.guard].true_lanes() ^ flow.guard_inversion;
  }
  if (flow.rule == DataFlow::Rule::decisive) {
    for (const Reg input : flow.inputs) require_certain(warp, input, lanes);
  }
  for (const int lane : LanesOf{lanes}) {
    const Origin origin = origin_of_result(warp, flow, lane);
    for (const Reg output : flow.outputs) registers_[output][lane] = origin;
  }
}

}  // namespace gpumem::trace

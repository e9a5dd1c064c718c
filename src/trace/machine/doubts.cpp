#include "trace/machine/doubts.hpp"

#include <fmt/format.h>

#include "trace/machine/block.hpp"

namespace gpumem::trace {
namespace {

// Blocks are in topological order, so the ways of a branch join at the furthest place that any jumps to. Zero
// if something before that is not private, or jumps back out.
uint32_t end_of_detour(const Program& program, uint32_t branch) {
  uint32_t end = branch + 1;
  for (uint32_t at = branch; at < end; ++at) {
    const DataFlow& flow = program.flows[at];
    if (!flow.is_private) return 0;
    if (!flow.target) continue;
    const uint32_t step = program.labels.at(*flow.target);
    if (step >= program.steps.size() || program.steps[step].flow <= branch) return 0;
    end = std::max(end, program.steps[step].flow);
  }
  return end;
}

}  // namespace

void report(Block& block, Origin origin) {
  if (!origin.exists()) return;
  block.findings.add_undefined_value([&] {
    return block.describe(
        origin.thread, origin.line,
        origin.kind == Origin::Kind::shuffle
            ? fmt::format("uses a shuffle from lane {}, which is outside its mask or has exited",
                          origin.source)
            : "reads unwritten shared memory at " + block.memory.describe_shared(origin.source));
  });
}

void MemoryDoubts::clear() {
  for (const Region region : marked_) std::fill_n(&bytes_[region.address], region.bytes, Origin{});
  marked_.clear();
}

Origin MemoryDoubts::of(Region region) const {
  Origin origin = at(region.address);
  for (uint64_t i = 1; i < region.bytes; ++i) origin = std::min(origin, at(region.address + i));
  return origin;
}

void MemoryDoubts::set(Region region, Origin origin) {
  if (origin.exists()) {
    bytes_.resize(std::max(bytes_.size(), region.end()));
    if (!at(region.address).exists() || !at(region.end() - 1).exists()) marked_.push_back(region);
  }
  for (uint64_t offset = region.address; offset < std::min(region.end(), bytes_.size()); ++offset)
    bytes_[offset] = origin;
}

void Doubts::set(const Warp& warp, Reg reg, int lane, Origin origin) {
  if (origin.exists()) registers_.resize(warp.block.program.registers);
  if (any()) registers_[reg][lane] = origin;
}

Origin origin_of_load(const Warp& warp, int lane, const std::byte* host, uint64_t bytes) {
  Block& owner = warp.block.cluster.owner_of(host);
  const auto offset = static_cast<uint32_t>(host - owner.memory.shared());
  if (owner.shadow.is_any_written({offset, bytes})) return owner.shared_doubts.of({offset, bytes});
  return {Origin::Kind::unwritten, warp.line(), static_cast<uint16_t>(warp.thread(lane)), offset};
}

void Doubts::check_load(Warp& warp, Reg reg, int lane, const std::byte* host, uint64_t bytes) {
  if (const Origin origin = origin_of_load(warp, lane, host, bytes); origin.exists())
    set(warp, reg, lane, origin);
}

void Doubts::require_defined(Warp& warp, Reg reg, Mask lanes) {
  for (const int lane : LanesOf{lanes}) report(warp.block, registers_[reg][lane]);
}

Origin Doubts::origin_of_result(Warp& warp, const DataFlow& flow, int lane) {
  const auto origin = [&](size_t i) { return registers_[flow.inputs[i]][lane]; };
  const auto value = [&](size_t i) { return warp[flow.inputs[i]].low[lane]; };
  const auto decides = [&](size_t i, uint32_t absorbing) {
    return !origin(i).exists() && value(i) == absorbing;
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

// Also starts and ends their detours.
Mask Doubts::lanes_on_detours(const Program& program, uint32_t instruction, Mask lanes) {
  const DataFlow& flow = program.flows[instruction];
  std::optional<uint32_t> end;
  Mask found = 0;
  for (const int lane : LanesOf{lanes}) {
    Detour& detour = detours_[lane];
    if (instruction <= detour.branch || instruction >= detour.end) detour = {};
    if (detour.end == 0 && flow.target && flow.guard != kNoReg && registers_[flow.guard][lane].exists()) {
      if (!end) end = end_of_detour(program, instruction);
      detour = {instruction, *end};
      const Origin origin = registers_[flow.guard][lane];
      // What the way that is not taken would have written is in doubt too.
      for (uint32_t at = instruction + 1; at < *end; ++at) {
        for (const Reg output : program.flows[at].outputs) registers_[output][lane] = origin;
      }
    }
    if (detour.end != 0) found |= bit(lane);
  }
  return found;
}

void Doubts::follow(Warp& warp, uint32_t instruction, Mask lanes) {
  const DataFlow& flow = warp.block.program.flows[instruction];
  lanes &= ~lanes_on_detours(warp.block.program, instruction, lanes);
  const bool is_guarded = flow.guard != kNoReg;
  const Mask running = is_guarded ? lanes & (warp[flow.guard].true_lanes() ^ flow.guard_inversion) : lanes;
  if (flow.rule == DataFlow::Rule::own) return;
  if (flow.rule == DataFlow::Rule::decisive) {
    if (is_guarded) require_defined(warp, flow.guard, lanes);
    for (const Reg input : flow.inputs) require_defined(warp, input, running);
  }
  for (const int lane : LanesOf{lanes}) {
    // Under an undefined guard, the results are undefined whether the lane runs or not.
    const Origin of_guard = is_guarded ? registers_[flow.guard][lane] : Origin{};
    if (!of_guard.exists() && (running & bit(lane)) == 0) continue;
    const Origin origin = std::max(of_guard, origin_of_result(warp, flow, lane));
    for (const Reg output : flow.outputs) registers_[output][lane] = origin;
  }
}

}  // namespace gpumem::trace

// tex1Dfetch, on a handle from descriptors() in trace/work_run.cpp.

#include "trace/machine/faults.hpp"
#include "trace/ops/access.hpp"

namespace gpumem::trace {
namespace {

constexpr uint64_t kChannelBytes = 4;
constexpr uint64_t kChannelBits = 7;

// tex.1d.v4.u32.s32 {r, g, b, a}, [handle, {index}]
void fetch(Decoder& d) {
  if (!d.take("1d") || !d.take("v4") || d.take_type().bytes() != kChannelBytes || !d.take("s32"))
    throw NotCovered{};
  const std::vector<Reg> results = d.results();
  const std::vector<Reg> sources = d.sources(1);
  if (results.size() != 4 || sources.size() != 2) throw NotCovered{};

  const auto address_of = [](uint64_t handle, int32_t index) {
    return (handle & ~kChannelBits) + index * (handle & kChannelBits) * kChannelBytes;
  };
  const Reg address = d.compute(lanewise<uint64_t, int32_t>(address_of), {sources[0], sources[1]});
  d.emit([results, address, handle = sources[0]](Warp& warp) {
    const uint64_t channels = warp[handle].low[first_lane(warp.active)] & kChannelBits;
    if (channels > results.size() || !std::has_single_bit(channels))
      throw Defect(warp.describe(first_lane(warp.active), "fetches from something that is no texture"));

    const uint64_t bytes = channels * kChannelBytes;
    const Targets targets = warp.block.memory.locate(
        warp, {.space = Space::global, .base = address, .bytes = bytes, .alignment = bytes}, warp.active);
    warp.block.tally.count(warp, Tally::Kind::texture_load, targets, targets.global, model::Op::load,
                           {0, bytes});
    for (uint64_t channel = 0; channel < channels; ++channel) {
      for (const int lane : LanesOf{warp.active}) {
        std::memcpy(&warp[results[channel]].low[lane], targets.host[lane] + channel * kChannelBytes,
                    kChannelBytes);
      }
    }
  });
}

}  // namespace

Opcodes texture_opcodes() { return {{"tex", fetch}}; }

}  // namespace gpumem::trace

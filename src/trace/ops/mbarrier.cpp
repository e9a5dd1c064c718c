#include "trace/ops/mbarrier.hpp"

#include "trace/machine/grid.hpp"
#include "util/error.hpp"

namespace gpumem::trace {
namespace {

// A group of blocks in which nothing else has happened for this many waits is stuck.
constexpr uint32_t kMostFailedWaits = 20'000;

Mbarrier& mbarrier_of(Warp& warp, const Access& access, int lane) {
  const Targets target = warp.block.memory.locate(warp, access, bit(lane));
  if (target.remote != 0)
    warp.block.cluster.note_visit(warp, bit(lane), warp.block.cluster.owner_of(target.host[lane]));
  return mbarrier_at(warp, lane, target);
}

// Emits a step that calls `act(warp, lane, mbarrier)` for each lane, on the mbarrier in operand `i`.
template <class Act>
void on_mbarrier(Decoder& d, size_t i, Act act) {
  d.ignore({"b64"});
  d.emit([access = d.access(i, d.take_space(), 8, true), act](Warp& warp) {
    for (const int lane : LanesOf{warp.active}) act(warp, lane, mbarrier_of(warp, access, lane));
  });
}

void arrive(Warp& warp, int lane, Mbarrier& mbarrier, uint32_t count) {
  if (count > mbarrier.pending)
    throw Defect(warp.describe(lane, "arrives at an mbarrier that expects no more arrivals"));
  mbarrier.pending -= count;
  mbarrier.complete_phase_if_due();
  warp.block.grid.failed_waits = 0;
}

void initialise(Decoder& d) {
  d.ignore({"b64"});
  d.emit([access = d.access(0, d.take_space(), 8, true), count = d.source(1)](Warp& warp) {
    Block& block = warp.block;
    const Targets targets = locate_shared(warp, access, warp.active);
    const Staging staging;
    for (const int lane : LanesOf{warp.active}) {
      const int64_t expected = warp[count].low[lane];
      std::memcpy(staging.values[lane], &expected, sizeof expected);
      Mbarrier& mbarrier = block.cluster.mbarriers[targets.host[lane]];
      mbarrier = {mbarrier.agent != 0 ? mbarrier.agent : block.cluster.new_agent(), expected, expected};
    }
    block.shadow.write(warp, targets, access.bytes, staging.values, Manner::plain);
  });
}

void decode_arrival(Decoder& d, bool drops) {
  d.ignore({"noComplete"});
  const bool expects_bytes = d.take("expect_tx");
  const Reg bytes = expects_bytes ? d.source(2) : d.constant(0);
  const Reg count = !expects_bytes && d.operand_count() > 2 ? d.source(2) : d.constant(1);
  on_mbarrier(d, 1, [=, token = d.result()](Warp& warp, int lane, Mbarrier& mbarrier) {
    const uint32_t arrivals = warp[count].low[lane];
    mbarrier.pending_bytes += warp[bytes].low[lane];
    if (drops) mbarrier.expected -= arrivals;
    warp[token].set(lane, mbarrier.phase);
    warp.release(bit(lane), mbarrier.gathered);
    arrive(warp, lane, mbarrier, arrivals);
  });
}

void decode_transaction(Decoder& d, int64_t sign) {
  on_mbarrier(d, 0, [sign, bytes = d.source(1)](Warp& warp, int lane, Mbarrier& mbarrier) {
    mbarrier.pending_bytes += sign * warp[bytes].low[lane];
    mbarrier.complete_phase_if_due();
  });
}

void decode_wait(Decoder& d) {
  d.ignore({"b64"});
  if (d.operand_count() > 3) d.operand(3);  // how long to try
  const uint64_t compared_bits = d.take("parity") ? 1 : ~0ULL;
  d.emit([=, result = d.result(), access = d.access(1, d.take_space(), 8, true),
          phase = d.source(2)](Warp& warp) {
    std::map<const Mbarrier*, Mask> passed;
    Mask failed = 0;
    const Targets targets = locate_shared(warp, access, warp.active);
    const std::byte* previous = nullptr;
    const Mbarrier* found = nullptr;
    for (const int lane : LanesOf{warp.active}) {
      if (std::exchange(previous, targets.host[lane]) != targets.host[lane] || found == nullptr)
        found = &mbarrier_at(warp, lane, targets);
      const Mbarrier& mbarrier = *found;
      const bool is_over = ((mbarrier.phase ^ warp[phase].get<uint64_t>(lane)) & compared_bits) != 0;
      (is_over ? passed[&mbarrier] : failed) |= bit(lane);
      warp[result].set(lane, is_over);
    }
    for (const auto& [mbarrier, lanes] : passed)
      warp.block.ordering.acquire(warp.index, lanes, mbarrier->completed);
    if (failed == 0) return warp.stop_polling();
    if (++warp.block.grid.failed_waits > kMostFailedWaits) {
      if (!warp.block.program.is_covered)
        throw Unsupported(
            warp.describe(first_lane(failed),
                          "waits at an mbarrier, perhaps for an instruction that trace does not cover"));
      throw Defect(warp.describe(first_lane(failed), "waits at an mbarrier that cannot complete"));
    }
    warp.poll(0, kPatienceWithLocks);
  });
}

void mbarrier(Decoder& d) {
  take_hints(d);
  if (d.take("init")) return initialise(d);
  if (d.take("inval")) return on_mbarrier(d, 0, [](Warp&, int, Mbarrier&) {});
  if (d.take("arrive")) return decode_arrival(d, false);
  if (d.take("arrive_drop")) return decode_arrival(d, true);
  if (d.take("expect_tx")) return decode_transaction(d, 1);
  if (d.take("complete_tx")) return decode_transaction(d, -1);
  if (d.take_any({"test_wait", "try_wait"}).empty()) throw NotCovered{};
  decode_wait(d);
}

}  // namespace

Mbarrier& mbarrier_at(Warp& warp, int lane, const Targets& target) {
  if ((target.shared | target.remote) == 0)
    throw Defect(warp.describe(lane, "gives an address that is not in shared memory"));
  Cluster& cluster = warp.block.cluster;
  cluster.owner_of(target.host[lane])
      .shadow.read(warp, {.host = target.host, .shared = bit(lane)}, {0, sizeof(uint64_t)}, Manner::atomic);
  const auto found = cluster.mbarriers.find(target.host[lane]);
  if (found == cluster.mbarriers.end()) throw Defect(warp.describe(lane, "uses an mbarrier before its init"));
  return found->second;
}

void complete_bytes(Warp& warp, Mbarrier& mbarrier, uint64_t bytes) {
  warp.block.ordering.release(mbarrier.agent, mbarrier.gathered);
  mbarrier.pending_bytes -= static_cast<int64_t>(bytes);
  arrive(warp, 0, mbarrier, 0);
}

void arrive_after_copies(Decoder& d) {
  if (!d.take("arrive")) throw NotCovered{};
  on_mbarrier(d, 0, [count = d.take("noinc") ? 1U : 0U](Warp& warp, int lane, Mbarrier& mbarrier) {
    warp.block.copies.hand_over(warp, bit(lane), mbarrier.agent);
    warp.block.ordering.release(mbarrier.agent, mbarrier.gathered);
    arrive(warp, lane, mbarrier, count);
  });
}

Opcodes mbarrier_opcodes() { return {{"mbarrier", mbarrier}}; }

}  // namespace gpumem::trace

// cp.async, bulk copies and mbarriers.

#include <fmt/core.h>

#include "util/error.hpp"
#include "trace/ops/access.hpp"

namespace gpumem::trace {
namespace {

// A block in which nothing else has happened for this many waits is stuck.
constexpr uint32_t kMostFailedWaits = 20'000;

Region shared_region(Warp& warp, const Targets& targets, int lane, uint64_t bytes) {
  return {static_cast<Address>(targets.host[lane] - warp.block.memory.shared()), bytes};
}

Mbarrier& mbarrier_of(Warp& warp, const Access& access, int lane) {
  const Targets targets = locate_shared(warp, access, bit(lane));
  warp.block.shadow.read(warp, targets, {0, access.bytes}, Manner::atomic);
  const auto found = warp.block.mbarriers.find(targets.host[lane]);
  if (found == warp.block.mbarriers.end())
    throw Defect(warp.describe(lane, "uses an mbarrier before its init"));
  return found->second;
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
  warp.block.failed_waits = 0;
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
      const int unused_agent = block.ordering.earlier_blocks() + 1 + static_cast<int>(block.mbarriers.size());
      if (unused_agent == kMostAgents) throw Unsupported("it has too many mbarriers to trace");
      Mbarrier& mbarrier =
          block.mbarriers.try_emplace(targets.host[lane], Mbarrier{unused_agent}).first->second;
      mbarrier = {mbarrier.agent, expected, expected};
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
    warp.block.ordering.release(warp.index, bit(lane), mbarrier.gathered);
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
    for (const int lane : LanesOf{warp.active}) {
      const Mbarrier& mbarrier = mbarrier_of(warp, access, lane);
      const bool is_over = ((mbarrier.phase ^ warp[phase].get<uint64_t>(lane)) & compared_bits) != 0;
      (is_over ? passed[&mbarrier] : failed) |= bit(lane);
      warp[result].set(lane, is_over);
    }
    for (const auto& [mbarrier, lanes] : passed)
      warp.block.ordering.acquire(warp.index, lanes, mbarrier->completed);
    if (failed == 0) return warp.stop_polling();
    if (++warp.block.failed_waits > kMostFailedWaits) {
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

// Whoever sees the mbarrier's phase end may then touch what the thread's copies have written.
void arrive_after_copies(Decoder& d) {
  if (!d.take("arrive")) throw NotCovered{};
  on_mbarrier(d, 0, [count = d.take("noinc") ? 1U : 0U](Warp& warp, int lane, Mbarrier& mbarrier) {
    warp.block.copies.hand_over(warp.thread(lane), mbarrier.agent);
    warp.block.ordering.release(mbarrier.agent, mbarrier.gathered);
    arrive(warp, lane, mbarrier, count);
  });
}

// How many bytes each lane of a cp.async reads. Zeros fill the rest.
Reg source_size(Decoder& d, uint64_t bytes, bool is_given) {
  if (!is_given) return d.constant(bytes);
  const Reg given = d.source(3);
  if (!d.is_predicate(given)) return given;
  const auto unless_ignored = [](uint32_t size, uint32_t ignored) { return size & ~ignored; };
  return d.compute(lanewise<uint32_t, uint32_t>(unless_ignored), {d.constant(bytes), given});
}

// Its global side counts as a load. The card does not count its shared side among the stores.
void copy_to_shared(Decoder& d, size_t operands) {
  const uint64_t bytes = d.literal(2);
  if (d.take_space() != Space::shared || d.take_space() != Space::global ||
      (bytes != 4 && bytes != 8 && bytes != 16)) {
    throw NotCovered{};
  }
  d.emit([to = d.access(0, Space::shared, bytes, true), from = d.access(1, Space::global, bytes, false),
          size = source_size(d, bytes, operands > 3), bypasses_l1 = d.has("cg")](Warp& warp) {
    Block& block = warp.block;
    Mask whole = 0;
    for (int lane = 0; lane < kLanes; ++lane) whole |= warp[size].low[lane] == to.bytes ? bit(lane) : 0;
    whole &= warp.active;
    Targets sources = whole != 0 ? block.memory.locate(warp, from, whole) : Targets{};
    if (sources.watched != 0) block.global_shadow.read(warp, sources, {0, to.bytes}, GlobalOp::load);
    PerLane<std::byte*> values = sources.host;
    const Staging padded;
    for (const int lane : LanesOf{warp.active & ~whole}) {
      Access part = from;
      part.bytes = warp[size].low[lane];
      if (part.bytes > to.bytes)
        throw Defect(warp.describe(lane, "gives cp.async a source size beyond its copy size"));
      values[lane] = padded.values[lane];
      std::memset(values[lane], 0, to.bytes);
      if (part.bytes == 0) continue;
      const Targets found = block.memory.locate(warp, part, bit(lane));
      sources.global |= found.global;
      sources.host[lane] = found.host[lane];
      std::memcpy(values[lane], found.host[lane], part.bytes);
    }
    block.tally.count(warp, sources, model::Space::global, sources.global, model::Op::load, {0, to.bytes});

    const Targets targets = block.memory.locate(warp, to, warp.active);
    const Mask bypassing =
        bypasses_l1 ? sources.global : 0;  // a lane that only fills with zeros reads no line
    if (bypassing != 0) block.tally.count_bypassing_copy(warp, sources, targets);
    block.tally.count(warp, targets, model::Space::shared, targets.shared & ~bypassing, model::Op::store,
                      {0, to.bytes}, Tally::Kind::async_copy);
    block.shadow.write(warp, targets, to.bytes, values, Manner::asynchronous);
    for (const int lane : LanesOf{warp.active})
      block.copies.add(warp.thread(lane), shared_region(warp, targets, lane, to.bytes));
  });
}

// Bulk copies bypass the load-store unit, so they add to no count.
void bulk_copy(Decoder& d) {
  const Space to_space = d.take_space();
  const Space from_space = d.take_space();
  const bool loads =
      to_space == Space::shared && from_space == Space::global && d.take("mbarrier::complete_tx::bytes");
  if (!loads && (to_space != Space::global || from_space != Space::shared || !d.take("bulk_group")))
    throw NotCovered{};
  const Access signal = loads ? d.access(3, Space::shared, 8, true) : Access{};
  d.emit([=, to = d.access(0, to_space, 16, true), from = d.access(1, from_space, 16, false),
          size = d.source(2)](Warp& warp) {
    Block& block = warp.block;
    for (const int lane : LanesOf{warp.active}) {
      const uint64_t bytes = warp[size].low[lane];
      if (bytes % 16 != 0)
        throw Defect(
            warp.describe(lane, fmt::format("copies {} bytes in bulk, which is no multiple of 16", bytes)));
      const auto locate = [&](Access access) {
        access.bytes = bytes;
        return block.memory.locate(warp, access, bit(lane));
      };
      const Targets source = locate(from);
      const Targets target = locate(to);
      if (loads) {
        Mbarrier& mbarrier = mbarrier_of(warp, signal, lane);
        if (source.watched != 0) block.global_shadow.read(warp, source, {0, bytes}, GlobalOp::load);
        block.shadow.write(warp, target, bytes, source.host, Manner::asynchronous);
        block.shadow.settle(shared_region(warp, target, lane, bytes), warp.thread(lane), mbarrier.agent);
        block.ordering.release(mbarrier.agent, mbarrier.gathered);
        mbarrier.pending_bytes -= static_cast<int64_t>(bytes);
        arrive(warp, lane, mbarrier, 0);
      } else {
        block.shadow.read(warp, source, {0, bytes}, Manner::asynchronous);
        block.shadow.require_proxy_fence(warp, lane, shared_region(warp, source, lane, bytes));
        if (target.watched != 0) block.global_shadow.write(warp, target, bytes, source.host, GlobalOp::store);
        if (target.watched == 0) std::memcpy(target.host[lane], source.host[lane], bytes);
        block.bulk_copies.add(warp.thread(lane), shared_region(warp, source, lane, bytes));
      }
    }
  });
}

void copy_asynchronously(Decoder& d) {
  if (!d.take("async")) throw NotCovered{};
  if (d.take("mbarrier")) return arrive_after_copies(d);
  const bool bulk = d.take("bulk");
  const std::string_view action = d.take_any({"commit_group", "wait_group", "wait_all"});
  if (action.empty()) {
    const size_t operands = d.operand_count() - (take_hints(d) ? 1 : 0);
    return bulk ? bulk_copy(d) : copy_to_shared(d, operands);
  }
  d.ignore({"read"});
  const uint64_t groups_left = action == "wait_group" ? d.literal(0) : 0;
  d.emit([=, commits = action != "wait_group", waits = action != "commit_group"](Warp& warp) {
    CopyGroups& groups = bulk ? warp.block.bulk_copies : warp.block.copies;
    for (const int lane : LanesOf{warp.active}) {
      if (commits) groups.commit(warp.thread(lane));
      if (waits) groups.wait(warp.thread(lane), groups_left);
    }
  });
}

}  // namespace

Opcodes async_opcodes() { return {{"cp", copy_asynchronously}, {"mbarrier", mbarrier}}; }

}  // namespace gpumem::trace

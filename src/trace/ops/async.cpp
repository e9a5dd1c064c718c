// cp.async, and the groups in which threads wait for it and for bulk copies.

#include "trace/ops/bulk.hpp"
#include "trace/ops/mbarrier.hpp"

namespace gpumem::trace {
namespace {

// How many bytes each lane of a cp.async reads. Zeros fill the rest.
Reg source_size(Decoder& d, uint64_t bytes, bool is_given) {
  if (!is_given) return d.constant(bytes);
  const Reg given = d.source(3);
  if (!d.is_predicate(given)) return given;
  const auto unless_ignored = [](uint32_t size, uint32_t ignored) { return size & ~ignored; };
  return d.compute(lanewise<uint32_t, uint32_t>(unless_ignored), {d.constant(bytes), given});
}

// Its global side counts as a load, and its shared side apart from the stores.
void copy_to_shared(Decoder& d, size_t operands) {
  const uint64_t bytes = d.literal(2);
  if (d.take_space() != Space::shared || d.take_space() != Space::global ||
      (bytes != 4 && bytes != 8 && bytes != 16)) {
    throw NotCovered{};
  }
  d.emit([to = d.access(0, Space::shared, bytes, true), from = d.access(1, Space::global, bytes, false),
          size = source_size(d, bytes, operands > 3), bypasses_l1 = d.has("cg")](Warp& warp) {
    Block& block = warp.block;
    const Mask whole = warp[size].lanes_equal_to(to.bytes) & warp.active;
    Targets sources = whole != 0 ? block.memory.locate(warp, from, whole) : Targets{};
    if (sources.watched != 0) block.global_shadow.read(warp, sources, {0, to.bytes}, GlobalOp::load);
    PerLane<std::byte*> values = sources.host;
    PerLane<std::array<std::byte, model::kWidestLane>> padded;
    for (const int lane : LanesOf{warp.active & ~whole}) {
      Access part = from;
      part.bytes = warp[size].low[lane];
      if (part.bytes > to.bytes)
        throw Defect(warp.describe(lane, "gives cp.async a source size beyond its copy size"));
      values[lane] = padded[lane].data();
      std::memset(values[lane], 0, to.bytes);
      if (part.bytes == 0) continue;
      const Targets found = block.memory.locate(warp, part, bit(lane));
      sources.global |= found.global;
      sources.host[lane] = found.host[lane];
      std::memcpy(values[lane], found.host[lane], part.bytes);
    }

    const Targets targets = locate_shared(warp, to, warp.active);
    const Mask bypassing =
        bypasses_l1 ? sources.global : 0;  // a lane that only fills with zeros reads no line
    if (bypassing != 0) block.tally.count_bypassing_copy(warp, sources, targets);
    block.tally.count(warp, Tally::Kind::global_load, sources, sources.global & ~bypassing, model::Op::load,
                      {0, to.bytes});
    block.tally.count(warp, Tally::Kind::shared_copy, targets, targets.shared & ~bypassing,
                      model::Op::cp_async_ca, {0, to.bytes});
    block.shadow.write(warp, targets, to.bytes, values, Manner::asynchronous);
    block.copies.add(warp, warp.active, targets.host, to.bytes);
  });
}

void copy_asynchronously(Decoder& d) {
  if (!d.take("async")) throw NotCovered{};
  if (d.take("mbarrier")) return arrive_after_copies(d);
  const bool bulk = d.take("bulk");
  const std::string_view action = d.take_any({"commit_group", "wait_group", "wait_all"});
  if (action.empty()) {
    const size_t operands = d.operand_count() - (take_hints(d) ? 1 : 0);
    return bulk ? copy_in_bulk(d) : copy_to_shared(d, operands);
  }
  d.ignore({"read"});
  const uint64_t groups_left = action == "wait_group" ? d.literal(0) : 0;
  d.emit([=, commits = action != "wait_group", waits = action != "commit_group"](Warp& warp) {
    CopyGroups& groups = bulk ? warp.block.bulk_copies : warp.block.copies;
    if (commits) groups.commit(warp);
    if (waits) groups.wait(warp, groups_left);
  });
}

}  // namespace

Opcodes async_opcodes() { return {{"cp", copy_asynchronously}}; }

}  // namespace gpumem::trace

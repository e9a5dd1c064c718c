// Shuffles, votes, and the other instructions by which lanes exchange values.

#include "trace/ops/warp.hpp"

#include "trace/machine/block.hpp"
#include "trace/ops/atomic.hpp"

namespace gpumem::trace {
namespace {

// The lanes that a lane names in the last operand, of those that came.
class Members {
 public:
  explicit Members(Decoder& d) : reg(d.source(d.operand_count() - 1)) {
    if (!d.take("sync")) throw NotCovered{};
  }

  Mask of(Warp& warp, int lane, const Meeting& meeting) const { return warp[reg].low[lane] & meeting.lanes; }

  Reg reg;
};

// "d|p", or "d" and somewhere to drop the predicate.
std::pair<Reg, Reg> value_and_predicate(Decoder& d) {
  const std::vector<Reg> results = d.results();
  return {results[0], results.size() > 1 ? results[1] : d.temporary()};
}

// Gives each active lane what its chosen lane offered, or its own value where that is negative. Returns the
// lanes whose source does not take part.
GPUMEM_VECTOR_LOOPS Mask exchange(Warp& warp, const Register& chosen, const Register& members, Mask met,
                                  std::pair<Reg, Reg> results) {
  PerLane<uint32_t> sources;
  Register values, in_range;
  Mask strays = 0;
#pragma GCC unroll 1
  for (int lane = 0; lane < kLanes; ++lane) {
    in_range.set(lane, chosen.get<int>(lane) >= 0);
    sources[lane] = (chosen.get<int>(lane) < 0 ? lane : chosen.get<int>(lane)) & (kLanes - 1);
    strays |= kLaneBits[lane] & (((members.low[lane] & met) >> sources[lane] & 1) - 1);
  }
  for (int lane = 0; lane < kLanes; ++lane) values.low[lane] = warp.offered.low[sources[lane]];
  warp[results.first].assign(values, warp.active, false);
  warp[results.second].assign(in_range, warp.active, false);
  return strays & warp.active;
}

// Gives all lanes that the active ones name, or nothing if one of them leaves itself out.
GPUMEM_VECTOR_LOOPS Mask awaited_by(Mask active, const Register& members) {
  Mask awaited = 0, naming_themselves = 0;
#pragma GCC unroll 1
  for (int lane = 0; lane < kLanes; ++lane) {
    awaited |= members.low[lane] & -static_cast<Mask>((active & kLaneBits[lane]) != 0);
    naming_themselves |= members.low[lane] & kLaneBits[lane];
  }
  return (active & ~naming_themselves) == 0 ? awaited : 0;
}

void shuffle(Decoder& d) {
  enum class Mode { up, down, butterfly, index };
  const Mode mode = d.take_from<Mode>(
      {{"up", Mode::up}, {"down", Mode::down}, {"bfly", Mode::butterfly}, {"idx", Mode::index}});
  const auto choose_lane = [](int lane, int operand, int limits, Mode how) {
    const int b = operand & 31;
    const int segment = limits >> 8 & 31;
    const int bound = (lane & segment) | (limits & 31 & ~segment);
    if (how == Mode::up) return lane - b >= bound ? lane - b : -1;
    const int from = how == Mode::down        ? lane + b
                     : how == Mode::butterfly ? lane ^ b
                                              : (lane & segment) | (b & ~segment);
    return from <= bound ? from : -1;
  };
  const Reg chosen = d.compute(
      lanewise<int, int, int, Mode>(choose_lane),
      {special_register(d, "%laneid"), d.source(2), d.source(3), d.constant(static_cast<int>(mode))});
  const Reg value = d.source(1, d.take_type());
  const Members members(d);
  emit_meeting(d, members.reg, value,
               [=, line = d.line(), results = value_and_predicate(d)](Warp& warp, const Meeting& meeting) {
                 // Cooperative groups acquire in one lane, and pass that on to the others by a shuffle.
                 if (warp.block.program.has_fences)
                   warp.block.ordering.synchronize(warp.index, meeting.lanes);
                 const auto source_of = [&](int lane) {
                   return warp[chosen].get<int>(lane) < 0 ? lane : warp[chosen].get<int>(lane);
                 };
                 const Mask strays = exchange(warp, warp[chosen], warp[members.reg], meeting.lanes, results);
                 if (strays == 0 && !warp.doubts.any()) return;
                 const PerLane<Origin> offered = warp.doubts.of(value);
                 for (const int lane : LanesOf{warp.active}) {
                   const Origin stray{Origin::Kind::shuffle, line, static_cast<uint16_t>(warp.thread(lane)),
                                      static_cast<uint32_t>(source_of(lane))};
                   warp.doubts.set(warp, results.first, lane,
                                   (strays & bit(lane)) != 0 ? stray : offered[source_of(lane)]);
                   warp.doubts.set(warp, results.second, lane, {});
                 }
               });
}

void vote(Decoder& d) {
  using Count = uint32_t (*)(Mask ayes, Mask voters);
  const auto count = d.take_from<Count>(
      {{"ballot", [](Mask ayes, Mask) { return ayes; }},
       {"any", [](Mask ayes, Mask) { return ayes != 0 ? ~0U : 0; }},
       {"all", [](Mask ayes, Mask voters) { return ayes == voters ? ~0U : 0; }},
       {"uni", [](Mask ayes, Mask voters) { return ayes == voters || ayes == 0 ? ~0U : 0; }}});
  d.take_type();
  const Members members(d);
  emit_meeting(d, members.reg, d.source(1, {.predicate = true}),
               [=, result = d.result()](Warp& warp, const Meeting& meeting) {
                 const Mask ayes = warp.offered.true_lanes();
                 for (const int lane : LanesOf{warp.active}) {
                   const Mask voters = members.of(warp, lane, meeting);
                   warp[result].low[lane] = count(ayes & voters, voters);
                 }
               });
}

void match(Decoder& d) {
  const bool needs_all = d.take_from<bool>({{"any", false}, {"all", true}});
  const uint64_t compared_bits = d.take_type().bytes() == 8 ? ~0ULL : ~0U;
  const Members members(d);
  emit_meeting(
      d, members.reg, d.source(1), [=, results = value_and_predicate(d)](Warp& warp, const Meeting& meeting) {
        for (const int lane : LanesOf{warp.active}) {
          const Mask named = members.of(warp, lane, meeting);
          Mask same = 0;
          for (const int other : LanesOf{named}) {
            const uint64_t difference = warp.offered.get<uint64_t>(other) ^ warp.offered.get<uint64_t>(lane);
            if ((difference & compared_bits) == 0) same |= bit(other);
          }
          warp[results.first].low[lane] = needs_all && same != named ? 0 : same;
          warp[results.second].set(lane, same == named);
        }
      });
}

void reduce(Decoder& d) {
  const Type type = d.take_type();
  const Combine combine = take_combination(d, type);
  const Members members(d);
  emit_meeting(d, members.reg, d.source(1), [=, result = d.result()](Warp& warp, const Meeting& meeting) {
    Mask summed = 0;
    uint32_t total = 0;
    for (const int lane : LanesOf{warp.active}) {
      if (const Mask named = members.of(warp, lane, meeting); named != std::exchange(summed, named)) {
        total = warp.offered.low[lane];
        for (const int other : LanesOf{named & ~bit(lane)})
          total = combine(type, total, warp.offered.low[other]);
      }
      warp[result].low[lane] = total;
    }
  });
}

void elect(Decoder& d) {
  const Members members(d);
  emit_meeting(d, members.reg, members.reg,
               [=, results = value_and_predicate(d)](Warp& warp, const Meeting& meeting) {
                 for (const int lane : LanesOf{warp.active}) {
                   const int leader = first_lane(members.of(warp, lane, meeting));
                   warp[results.first].set(lane, leader);
                   warp[results.second].set(lane, lane == leader);
                 }
               });
}

void active_mask(Decoder& d) {
  d.take_type();
  d.emit([result = d.result()](Warp& warp) {
    for (const int lane : LanesOf{warp.active}) warp[result].low[lane] = warp.active;
  });
}

}  // namespace

void emit_meeting(Decoder& d, Reg members, Reg value, Sequel sequel) {
  d.emit([members, value, sequel = std::move(sequel)](Warp& warp) {
    const Mask awaited = awaited_by(warp.active, warp[members]);
    for (const int lane : LanesOf{awaited == 0 ? warp.active : 0}) {
      if ((warp[members].low[lane] & bit(lane)) == 0)
        throw Defect(warp.describe(lane, "takes part in a warp-wide operation whose mask leaves it out"));
    }
    warp.offered.assign(warp[value], warp.active, true);
    warp.last_meeting = warp.block.ordering.tick();
    warp.meet(awaited, sequel);
  });
}

Opcodes warp_opcodes() {
  return {{"shfl", shuffle}, {"vote", vote},   {"match", match},
          {"redux", reduce}, {"elect", elect}, {"activemask", active_mask}};
}

}  // namespace gpumem::trace

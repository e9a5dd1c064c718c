// Branches, calls and barriers.

#include "trace/ops/access.hpp"
#include "trace/ops/warp.hpp"
#include "util/error.hpp"

namespace gpumem::trace {
namespace {

using ptx::Operand;

// Calls `act(value)` for each value that active lanes hold in `reg`, with just those lanes active.
template <class T, class Act>
void for_each_value(Warp& warp, Reg reg, Act act) {
  for (Mask rest = warp.active; rest != 0;) {
    const T value = warp[reg].get<T>(first_lane(rest));
    warp.active = 0;
    for (const int lane : LanesOf{rest}) warp.active |= warp[reg].get<T>(lane) == value ? bit(lane) : 0;
    rest &= ~warp.active;
    act(value);
  }
}

void branch(Decoder& d) {
  d.ignore({"uni"});
  d.emit([label = d.label(d.operand(0))](Warp& warp) { warp.jump(label); });
}

void branch_by_index(Decoder& d) {
  d.ignore({"idx", "uni"});
  std::vector<uint32_t> labels;
  for (const Operand& target : d.operand(1).items) labels.push_back(d.label(target));
  d.emit([labels, index = d.source(0)](Warp& warp) {
    for_each_value<uint32_t>(warp, index, [&](uint32_t chosen) {
      if (chosen >= labels.size())
        throw Defect(warp.describe(first_lane(warp.active), "jumps past its table of targets"));
      warp.jump(labels[chosen]);
    });
  });
}

// The variables of the next operand if it is a list, which it then takes.
std::vector<Region> take_parameters(Decoder& d, size_t& next) {
  std::vector<Region> regions;
  if (next == d.operand_count() || d.operand(next).kind != Operand::Kind::list) return regions;
  for (const Operand& item : d.operand(next++).items) {
    const std::optional<Symbol> symbol = d.symbol(item);
    if (!symbol || !symbol->in_frame || item.value != 0) throw NotCovered{};
    regions.push_back({symbol->address, item.variable->bytes});
  }
  return regions;
}

void call(Decoder& d) {
  d.ignore({"uni"});
  size_t next = 0;
  const std::vector<Region> results = take_parameters(d, next);
  const Operand& callee = d.operand(next++);
  const std::vector<Region> arguments = take_parameters(d, next);
  if (next < d.operand_count()) d.operand(next);  // the prototype of an indirect call

  if (callee.name == "vprintf") return;  // stdout is for results
  if (callee.name == "__assertfail")
    return d.emit(
        [](Warp& warp) { throw Failure(warp.describe(first_lane(warp.active), "fails an assertion")); });
  d.emit([=, target = d.source(callee)](Warp& warp) {
    const Program& program = warp.block.program;
    for_each_value<Address>(warp, target, [&](Address address) {
      const auto it = [&](const char* does) { return warp.describe(first_lane(warp.active), does); };
      if (address - kFirstRoutine >= program.routine_at.size())
        throw Defect(it("calls through a pointer that is no function's"));
      const size_t routine = program.routine_at[address - kFirstRoutine];
      if (routine == 0)
        throw Unsupported(
            it("calls a function whose address only another kernel takes, which trace cannot follow"));
      warp.call(program.routines[routine], arguments, results);
    });
  });
}

void synchronize_warp(Decoder& d) {
  d.ignore({"sync"});
  const Reg members = d.source(0);
  emit_meeting(d, members, members, [members](Warp& warp, const Meeting& meeting) {
    for_each_value<Mask>(warp, members, [&](Mask named) {
      warp.block.ordering.synchronize(warp.index, named & (meeting.lanes | warp.exited()));
    });
  });
}

Sequel take_barrier_reduction(Decoder& d) {
  using Reduce = uint32_t (*)(const Meeting&);
  d.take_type();
  const auto reduce =
      d.take_from<Reduce>({{"popc", [](const Meeting& votes) { return votes.ayes; }},
                           {"and", [](const Meeting& votes) { return votes.noes == 0 ? ~0U : 0; }},
                           {"or", [](const Meeting& votes) { return votes.ayes != 0 ? ~0U : 0; }}});
  return [reduce, result = d.result()](Warp& warp, const Meeting& votes) {
    for (const int lane : LanesOf{warp.active}) warp[result].set(lane, reduce(votes));
  };
}

// A relaxed arrival promises less, but it is how mbarriers are announced, so here it orders accesses too.
void cluster_barrier(Decoder& d) {
  d.ignore({"release", "relaxed", "acquire"});
  const auto act =
      d.take_from<void (Cluster::*)(Warp&)>({{"arrive", &Cluster::arrive}, {"wait", &Cluster::wait}});
  d.emit([act](Warp& warp) { (warp.block.cluster.*act)(warp); });
}

void trap(Decoder& d) {
  d.emit([](Warp& warp) {
    const bool lacks_barrier = warp.block.program.uses_grid_barrier && !warp.block.launch.cooperative;
    throw Failure(warp.describe(first_lane(warp.active),
                                lacks_barrier ? R"(traps; grid.sync() needs "cooperative": true)" : "traps"));
  });
}

void barrier(Decoder& d, bool aligned) {
  if (d.take("cluster")) return cluster_barrier(d);
  d.ignore({"cta"});
  const std::string_view kind = d.take_any({"sync", "arrive", "red"});
  if (kind.empty()) throw NotCovered{};
  const bool reduces = kind == "red";
  const Reg number = d.source(reduces ? 1 : 0);
  const Reg threads = d.operand_count() == (reduces ? 4 : 2) ? d.source(reduces ? 2 : 1) : kNoReg;
  const Reg vote = reduces ? d.source(d.operand_count() - 1, {.predicate = true}) : kNoReg;
  d.emit([=, waits = kind != "arrive", sequel = reduces ? take_barrier_reduction(d) : Sequel{}](Warp& warp) {
    const int lane = first_lane(warp.active);
    warp.block.barriers.arrive(
        warp, {.barrier = warp[number].low[lane],
               .threads = threads != kNoReg ? std::optional(warp[threads].low[lane]) : std::nullopt,
               .ayes = reduces ? warp[vote].true_lanes() : 0,
               .sequel = waits ? &sequel : nullptr,
               .aligned = aligned});
  });
}

// Every access takes effect at once here, so a fence matters only to the race detectors.
void fence(Decoder& d) {
  const bool between_proxies = d.take("proxy");
  if (between_proxies && d.has("async") && !d.has("global"))
    d.emit([](Warp& warp) { warp.block.shadow.fence_proxy(warp); });
  if (!between_proxies && !d.take("mbarrier_init")) emit_fence(d);
  take_hints(d);
  d.take_space();
  d.ignore({"sc", "gl", "async", "alias", "tensormap::", "async::", "sync_restrict::"});
  for (size_t i = 0; i < d.operand_count(); ++i) d.operand(i);  // which tensor map
}

}  // namespace

Opcodes control_opcodes() {
  return {
      {"bra", branch},
      {"brx", branch_by_index},
      {"call", call},
      {"ret", [](Decoder& d) { d.ignore({"uni"}), d.emit(&Warp::return_to_caller); }},
      {"exit", [](Decoder& d) { d.emit(&Warp::exit); }},
      {"trap", trap},
      {"bar", [](Decoder& d) { d.take("warp") ? synchronize_warp(d) : barrier(d, true); }},
      {"barrier", [](Decoder& d) { barrier(d, d.take("aligned")); }},
      {"membar", fence},
      {"fence", fence},
      // Launches never overlap here, and registers are no limit.
      {"griddepcontrol", [](Decoder& d) { d.ignore({"launch_dependents", "wait"}); }},
      {"setmaxnreg", [](Decoder& d) { d.ignore({"inc", "dec", "sync", "aligned", "u32"}), d.literal(0); }},
      {"nanosleep", [](Decoder& d) { d.source(0, d.take_type()); }},
  };
}

}  // namespace gpumem::trace

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "embedded/kernels.hpp"
#include "scratch/columns.hpp"
#include "suites/catalog.hpp"
#include "suites/finding.hpp"
#include "util/text.hpp"
#include "util/units.hpp"

namespace gpumem {
namespace {

// The lengths of arrays in local memory and in registers are template arguments: see instantiate_for.
constexpr std::array kLocalLevels{16, 32, 72, 144};
constexpr std::array kRegisterLevels{16, 32, 72};

constexpr int kRegistersPerThread = 255;
constexpr uint64_t kWindowBudget = 16 * kKiB;

// Adds variants that work on one grid of columns.
class Grid {
 public:
  Grid(Experiment& experiment, const Target& target, bool output_has_levels)
      : columns{std::stoull(experiment.params.at("columns")), std::stoi(experiment.params.at("levels"))},
        threads(std::stoull(experiment.params.at("block"))),
        experiment_(experiment),
        device_(target.device),
        in_(experiment.add({"in", DType::f32, cells(), Role::in})),
        out_(experiment.add({"out", DType::f32, output_has_levels ? cells() : columns.count, Role::out})) {}

  uint64_t cells() const { return columns.count * columns.levels; }

  // Of one array's level in shared memory.
  uint64_t row_bytes() const { return threads * sizeof(float); }

  Launch launch(const std::string& kernel, std::vector<Argument> more = {}, uint64_t shared_bytes = 0) const {
    more.insert(more.begin(), {out_, in_, columns});
    return {embedded_module("scratch"),
            "scratch::" + kernel,
            {divide_up(columns.count, threads)},
            {threads},
            more,
            shared_bytes};
  }

  Variant& add(const std::string& name, const Launch& work) {
    const bool fits = work.shared_bytes <= device_.shared_bytes_per_block;
    return experiment_.variants.emplace_back(
        Variant{.name = name,
                .work = work,
                .reference = reference,
                .bytes = experiment_.buffers[in_.index].bytes() + experiment_.buffers[out_.index].bytes(),
                .unavailable = fits ? "" : too_much_shared(work.shared_bytes, device_)});
  }

  const scratch::Columns columns;
  const uint64_t threads;
  Launch reference;

 private:
  Experiment& experiment_;
  const Device& device_;
  BufferId in_, out_;
};

void build_temporaries(Experiment& experiment, const Target& target) {
  experiment.params.erase("passes");
  Grid grid(experiment, target, true);
  const int arrays = std::stoi(experiment.params.at("arrays"));
  const int levels = grid.columns.levels;
  const uint64_t level_bytes = arrays * grid.row_bytes();
  const BufferId temporaries =
      experiment.add({"temporaries", DType::f32, arrays * grid.cells(), Role::scratch});
  grid.reference = grid.launch("reference", {temporaries, arrays});
  const auto add = [&](const std::string& name, const std::vector<Argument>& more,
                       uint64_t shared_bytes) -> Variant& {
    return grid.add(name, grid.launch(fmt::format("{}<{}>", name, arrays), more, shared_bytes));
  };

  grid.add("local", grid.launch(fmt::format("local<{}, {}>", arrays,
                                            *std::ranges::lower_bound(kLocalLevels, levels))));
  add("global_by_level", {temporaries}, 0);
  add("global_by_column", {temporaries}, 0);
  add("shared_by_thread", {}, levels * level_bytes);
  add("shared_by_level", {}, levels * level_bytes);

  int window = static_cast<int>(kWindowBudget / level_bytes);
  if (window > scratch::kWindowBatch) window -= window % scratch::kWindowBatch;
  window = std::min(window, levels);
  Variant& windows = add("shared_windows", {window}, window * level_bytes);
  if (window == 0)
    windows.unavailable =
        fmt::format("needs {} bytes for one level, and its budget is {}", level_bytes, kWindowBudget);

  Variant& registers = grid.add("registers", grid.launch(fmt::format("registers<{}, {}>", arrays, levels)));
  if (!std::ranges::contains(kRegisterLevels, levels)) {
    registers.unavailable =
        fmt::format("needs levels that it was unrolled for: {}", fmt::join(kRegisterLevels, ", "));
  } else {
    registers.spills = arrays * levels > kRegistersPerThread;
  }
}

void build_input(Experiment& experiment, const Target& target) {
  experiment.params.erase("arrays");
  Grid grid(experiment, target, false);
  const int passes = std::stoi(experiment.params.at("passes"));
  grid.reference = grid.launch("input_reference", {passes});
  for (const char* name : {"input_global", "input_ldg"}) grid.add(name, grid.launch(name, {passes}));
  grid.add("input_shared", grid.launch("input_shared", {passes}, grid.columns.levels * grid.row_bytes()));
}

void build(Experiment& experiment, const Target& target) {
  (experiment.params.at("pattern") == "input" ? build_input : build_temporaries)(experiment, target);
}

// Too few to fill any card, enough for a warp or two on each scheduler, and plenty.
std::vector<std::string> default_columns(const Target& target) {
  if (target.traced) return {"200"};
  return {"2000", "20000", target.device.memory_bytes >= 6 * kGiB ? "1000000" : "250000"};
}

// "columns=2000", of the parameters in which `point` differs from some other.
std::string what_varies(Rows point, const std::vector<Rows>& points) {
  Params varying = point[0].params;
  std::erase_if(varying, [&](const auto& parameter) {
    return std::ranges::all_of(
        points, [&](Rows other) { return other[0].params.at(parameter.first) == parameter.second; });
  });
  return format_params(varying);
}

// The winner at the first point, and wherever it changes.
std::string winners(Rows rows, const std::string& pattern, const std::string& opening) {
  constexpr size_t kMostChanges = 4;
  std::vector<Rows> points = by_point(rows);
  std::erase_if(points, [&](Rows point) {
    return point[0].params.at("pattern") != pattern || winner_of(point) == nullptr;
  });

  std::vector<std::string> clauses;
  std::string last;
  for (const Rows point : points) {
    const Row* winner = winner_of(point);
    const bool ties = winner->speedup && change_of(*winner->speedup) == Change::none;
    if (ties) winner = &point[0];
    if (winner->variant == last) continue;
    last = winner->variant;
    const std::string place = what_varies(point, points);
    std::string& clause = clauses.emplace_back(last);
    if (!place.empty()) clause += " from " + place;
    if (winner->speedup && !ties)
      clause += fmt::format(" ({:.2f}x {})", winner->speedup->value, point[0].variant);
  }
  if (clauses.size() > kMostChanges) {
    clauses[kMostChanges] = "and " + counted(clauses.size() - kMostChanges, "more change");
    clauses.resize(kMostChanges + 1);
  }
  return sentence(opening, clauses);
}

std::string finding(Rows rows) {
  const Rows point = largest_point(rows);
  return winners(rows, "temporaries", "The best home for temporaries: ") +
         sentence_at(point, {compare(point, "global_by_column", "global_by_level"),
                             compare(point, "shared_by_thread", "shared_by_level")}) +
         winners(rows, "input", "For an input that is read again: ");
}

}  // namespace

Suite scratch_suite() {
  const std::vector<std::string> patterns{"temporaries", "input"};
  return {
      .name = "scratch",
      .question = "Each thread sweeps down and up a column with temporary arrays; where should those live?",
      .parameters = {{"pattern", "which of the variants below", one_of("pattern", patterns),
                      always(patterns)},
                     {"levels", "of a column", integer_between(1, kLocalLevels.back()), always({"72"})},
                     {"arrays", "of temporaries: 2, 5 or 8", one_of("arrays", {"2", "5", "8"}),
                      always({"5"})},
                     {"passes", "of input: how often it is read", integer_between(1, 64), always({"6"})},
                     {"block", "threads of a block", integer_between(1, 1024), always({"64"})},
                     {"columns", "one for each thread", integer_between(1, INT32_MAX), default_columns}},
      .variants = {{"local", "temporaries: ordinary arrays, which go to local memory"},
                   {"global_by_level", "temporaries: global [level][column], so columns are adjacent"},
                   {"global_by_column", "temporaries: global [column][level], so levels are adjacent"},
                   {"shared_by_thread", "temporaries: shared [thread][level]"},
                   {"shared_by_level", "temporaries: shared [level][thread]"},
                   {"shared_windows", "temporaries: at most 16 KiB of shared, recomputed window by window"},
                   {"registers", "temporaries: every loop unrolled, at 16, 32 or 72 levels"},
                   {"input_global", "input: every pass loads it from global memory"},
                   {"input_ldg", "input: the same by __ldg"},
                   {"input_shared", "input: loaded once, and kept in shared memory"}},
      .build = build,
      .finding = finding,
  };
}

}  // namespace gpumem

#include <fmt/format.h>

#include <algorithm>

#include "embedded/kernels.hpp"
#include "pipeline/tiles.hpp"
#include "suites/catalog.hpp"
#include "suites/finding.hpp"
#include "suites/lane_index.hpp"
#include "util/error.hpp"
#include "util/units.hpp"

namespace gpumem {
namespace {

using namespace pipeline;

// Such a variant does only one of the two things that should overlap.
bool is_half(const std::string& variant) { return variant.ends_with("_only"); }

// A grid that is not resident all at once would measure another occupancy than the one it is named for.
std::string not_resident(const Device& device, uint64_t blocks, const Launch& launch) {
  constexpr uint64_t kReserved = kKiB;  // by the driver, for each block
  if (blocks * launch.block.x > static_cast<uint64_t>(device.threads_per_multiprocessor)) {
    return fmt::format("needs {} threads an SM, and this card has {}", blocks * launch.block.x,
                       device.threads_per_multiprocessor);
  }
  const uint64_t bytes = blocks * (launch.shared_bytes + 128 + kReserved) - kReserved;
  if (bytes <= device.shared_bytes_per_block) return "";
  return fmt::format("needs {} bytes of shared memory an SM, and this card allows {}", bytes,
                     device.shared_bytes_per_block);
}

void build_tiles(Experiment& experiment, const Target& target) {
  const uint64_t bytes = parse_bytes(experiment.params.at("size"));
  const uint64_t blocks_per_sm = std::stoul(experiment.params.at("blocks_per_sm"));
  const uint64_t blocks = blocks_per_sm * target.device.multiprocessors;
  const int work = std::stoi(experiment.params.at("fmas"));
  const BufferId in = experiment.add({"in", DType::f32, bytes / 4, Role::in});
  const BufferId sums = experiment.add({"sums", DType::u32, blocks * kThreads, Role::out});

  const auto variant = [&](const std::string& name, const std::string& kernel, uint64_t stages, int fmas,
                           const std::string& lacking = "") {
    const Launch launch{embedded_module("pipeline"),
                        "pipeline::" + kernel,
                        {blocks},
                        {name == "bulk" ? uint64_t{kBulkThreads} : kThreads},
                        {sums, in, bytes / 16, fmas},
                        stages * kTileBytes};
    Launch reference{launch.module, "pipeline::reference", launch.grid, {kThreads}, launch.args};
    reference.args.emplace_back(name == "compute_only");
    return Variant{
        .name = name,
        .work = launch,
        .reference = reference,
        .bytes = name == "compute_only" ? 0 : bytes,
        .probe = is_half(name),
        .unavailable = lacking.empty() ? not_resident(target.device, blocks_per_sm, launch) : lacking};
  };
  experiment.variants = {variant("synchronous", "synchronous", 1, work),
                         variant("ping_pong", "ping_pong", 2, work)};

  // Loading alone is the deepest pipeline that this card can run here, with no arithmetic.
  Variant load_only = variant("load_only", "ping_pong", 2, 0);
  for (const uint64_t stages : {2, 3, 4, 6}) {
    const std::string kernel = fmt::format("cp_async<{}>", stages);
    experiment.variants.push_back(
        variant(fmt::format("cp_async_{}", stages), kernel, stages, work, needs_sm(target, 80, "cp.async")));
    if (experiment.variants.back().unavailable.empty()) load_only = variant("load_only", kernel, stages, 0);
  }
  experiment.variants.push_back(
      variant("bulk", "bulk", kBulkStages, work, needs_sm(target, 90, "a bulk copy")));
  experiment.variants.push_back(load_only);
  experiment.variants.push_back(variant("compute_only", "compute_only", 1, work));
  keep_only(experiment.params, {"size", "blocks_per_sm", "fmas"});
}

void build_ports(Experiment& experiment, const Target& target) {
  const uint64_t blocks = target.device.multiprocessors;
  const int repeats = std::stoi(experiment.params.at("rounds")) * kPortUnroll;
  const BufferId in = experiment.add({"in", DType::u32, kPortThreads, Role::in});
  const BufferId out = experiment.add({"out", DType::u32, blocks * kPortThreads, Role::out});
  const auto variant = [&](const std::string& name, int loads, int stores) {
    const auto launch = [&](const char* kernel) {
      return Launch{embedded_module("pipeline"), kernel, {blocks}, {kPortThreads}, {out, in, loads, stores}};
    };
    return Variant{.name = name,
                   .work = launch("pipeline::ports"),
                   .reference = launch("pipeline::ports_reference"),
                   .probe = loads != stores,
                   .stays_cached = true};
  };
  experiment.variants = {variant("loads_and_stores", repeats, repeats), variant("load_only", repeats, 0),
                         variant("store_only", 0, repeats)};
  keep_only(experiment.params, {"test", "rounds"});
}

void build(Experiment& experiment, const Target& target) {
  (experiment.params.at("test") == "ports" ? build_ports : build_tiles)(experiment, target);
}

std::string canonical_stream_size(const std::string& text) {
  const uint64_t bytes = parse_bytes(text);
  if (bytes % 16 != 0) throw InputError("tiles move in 16-byte vectors: choose a multiple of 16 bytes");
  return format_bytes(bytes);
}

std::string canonical_fmas(const std::string& text) {
  const int64_t fmas = parse_integer(text, 0, 4096);
  if (fmas % kFmasAtOnce != 0) throw InputError(fmt::format("choose a multiple of {}", kFmasAtOnce));
  return std::to_string(fmas);
}

// (load + compute - both) / min(load, compute). It is negative where doing both takes longer than the two in
// turn.
void derive_overlaps(std::span<Row> point) {
  std::vector<double> halves;
  for (const Row& row : point) {
    if (row.time_us && is_half(row.variant)) halves.push_back(row.time_us->value);
  }
  for (Row& row : point) {
    if (halves.size() != 2 || !row.time_us || row.has(Flag::disturbed) || is_half(row.variant)) continue;
    row.figures["overlap_percent"] =
        100 * (halves[0] + halves[1] - row.time_us->value) / std::ranges::min(halves);
  }
}

// "at blocks_per_sm=1 fmas=32, where bulk is 2.21x as fast as synchronous (overlap 93%)"
std::string gain_at(Rows point) {
  const Row& best = *fastest(point);
  return fmt::format("at blocks_per_sm={} fmas={}, where {}{}", best.params.at("blocks_per_sm"),
                     best.params.at("fmas"), compare(point, best.variant, "synchronous"),
                     best.figures["overlap_percent"]
                         ? fmt::format(" (overlap {:.0f}%)", *best.figures["overlap_percent"])
                         : "");
}

std::string finding(Rows rows) {
  std::vector<Rows> points;
  std::string ports;
  for (const Rows point : by_point(rows)) {
    if (fastest(point) != nullptr) points.push_back(point);
    if (const Row* both = timed(point, "loads_and_stores");
        both != nullptr && both->figures["overlap_percent"]) {
      ports = fmt::format("Shared loads and stores {} (overlap {:.0f}%).",
                          *both->figures["overlap_percent"] < 50 ? "take turns" : "run at the same time",
                          *both->figures["overlap_percent"]);
    }
  }
  if (points.empty()) return ports;
  const auto [least, most] =
      std::ranges::minmax(points, {}, [](Rows point) { return fastest(point)->speedup->value; });
  return sentence("Loading ahead pays ", {(points.size() > 1 ? "most " : "") + gain_at(most),
                                          points.size() > 1 ? "and least " + gain_at(least) : ""}) +
         ports;
}

}  // namespace

Suite pipeline_suite() {
  return {
      .name = "pipeline",
      .question = "Does loading the next tile really overlap computing this one?",
      .parameters = {{"test", "tiles, or ports: can shared loads and stores run at the same time?",
                      one_of("test", {"tiles", "ports"}), always({"tiles", "ports"})},
                     {"size", "bytes streamed, in tiles of 8 KiB; a multiple of 16", canonical_stream_size,
                      streaming_size},
                     {"blocks_per_sm", "of 256 threads", integer_between(1, 8),
                      timed_or_traced({"1", "2", "4"}, {"1"})},
                     {"fmas", "multiply-adds a word; a multiple of 8", canonical_fmas,
                      timed_or_traced({"32", "128"}, {"8"})},
                     {"rounds", "of ports: each warp makes 32 requests a round", integer_between(1, 65'536),
                      timed_or_traced({"256"}, {"1"})}},
      .variants = {{"synchronous", "one buffer: load, barrier, compute, barrier"},
                   {"ping_pong", "two buffers; the next tile waits in registers"},
                   {"cp_async_2", "cp.async into a ring of 2 buffers"},
                   {"cp_async_3", "3 buffers"},
                   {"cp_async_4", "4 buffers"},
                   {"cp_async_6", "6 buffers"},
                   {"bulk", "Hopper's bulk copy and mbarriers, 6 buffers"},
                   {"load_only", "the deepest ring without arithmetic; in ports, the loads alone"},
                   {"compute_only", "the arithmetic without loads"},
                   {"loads_and_stores", "ports: half of the warps load from shared memory while half store"},
                   {"store_only", "ports: the stores alone"}},
      .build = build,
      .finding = finding,
      .derive = derive_overlaps,
  };
}

}  // namespace gpumem

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "embedded/kernels.hpp"
#include "experiment/dtype.hpp"
#include "suites/adjacent_finding.hpp"
#include "suites/catalog.hpp"
#include "suites/lane_index.hpp"
#include "suites/probes.hpp"
#include "util/units.hpp"

namespace gpumem {
namespace {

constexpr uint64_t kThreads = 256;
constexpr uint64_t kWarps = kThreads / 32;
constexpr uint64_t kFitsInL1 = 16 * kKiB;

// An input and an output of this size fit in half of L2, which is all that one SM of a split L2 has near it.
uint64_t fits_in_l2(const Target& target) {
  return target.traced ? 16 * kKiB : std::bit_floor(std::max(target.device.l2_bytes, 2 * kMiB) / 4);
}

// The `size` parameter, whose default depends on the others.
uint64_t size_or(Params& params, uint64_t usual) {
  return parse_bytes(params.try_emplace("size", format_bytes(usual)).first->second);
}

void build_window(Experiment& experiment, const Target& target) {
  Params& params = experiment.params;
  keep_only(params, {"pattern", "size", "dtype", "from", "radius"});
  const bool from_l2 = params.at("from") == "l2";
  const uint64_t streaming = target.traced ? 32 * kKiB : target.streaming_bytes();
  const DType type = parse_dtype(params.at("dtype"));
  const uint64_t width = size_of(type);
  const uint64_t count = divide_up(size_or(params, from_l2 ? fits_in_l2(target) : streaming), width);
  const int radius = std::stoi(params.at("radius"));
  const BufferId in = experiment.add({"in", type, count + radius, Role::in});
  const BufferId out = experiment.add({"out", type, count, Role::out});
  const BufferId copy = experiment.add({"copy", type, count + radius, Role::out});

  const auto launch = [&](const std::string& kernel) {
    const uint64_t outputs_per_block = kThreads * (kernel == "vector" ? 16 / width : 1);
    const uint64_t tiles = kernel == "shared" ? 1 : kernel == "warp_shared" ? kWarps : 0;
    return Launch{
        embedded_module("adjacent"),
        fmt::format("adjacent::{}<{}>", kernel, type == DType::f32 ? "float" : "double"),
        {divide_up(count, outputs_per_block)},
        {kThreads},
        {out, kernel == "texture" ? Argument(Texture{in, size_of(type) / 4}) : Argument(in), count, radius},
        tiles > 0 ? (kThreads + tiles * radius) * width : 0};
  };
  const uint64_t bytes = (2 * count + radius) * width;
  for (const char* name :
       {"plain", "barrier", "ldg", "texture", "shared", "warp_shared", "shuffle", "vector"})
    experiment.variants.push_back({name, launch(name), launch("reference"), bytes});
  experiment.variants.push_back(memcpy_variant(copy, in, (count + radius) * width, target));

  for (Variant& variant : experiment.variants) {
    variant.stays_cached = from_l2;
    if (from_l2 && 2 * count * width > target.device.l2_bytes) {
      variant.unavailable = fmt::format("needs {} of L2, and this card has {}", describe_bytes(bytes),
                                        describe_bytes(target.device.l2_bytes));
    }
  }
}

// Calls add(name, path) for each way of loading, scalar and vector.
void for_each_path(const std::function<void(const std::string&, Path)>& add) {
  using enum Path::Kind;
  for (const uint32_t width : {4U, 16U}) {
    for (const auto& [name, kind] : {std::pair{"plain", plain}, {"ldg", read_only}, {"texture", texture}})
      add(fmt::format("{}_{}", name, width), {kind, width});
  }
}

void build(Experiment& experiment, const Target& target) {
  Params& params = experiment.params;
  const std::string pattern = params.at("pattern");
  if (pattern == "window") return build_window(experiment, target);

  keep_only(params, {"pattern", "size", "blocks", "rounds"});
  size_or(params, pattern == "line" ? fits_in_l2(target) : kFitsInL1);
  const uint64_t size = parse_bytes(canonical_working_set(params.at("size")));
  if (pattern == "latency") {
    params.erase("blocks");
    Chases chases(experiment, size, kLineBytes);
    return for_each_path(std::bind_front(&Chases::add, &chases));
  }
  Sweeps sweeps(experiment, target, size);
  if (pattern == "throughput") return for_each_path(std::bind_front(&Sweeps::read, &sweeps));
  sweeps.reread("one_load", Path::Kind::plain, 1);
  sweeps.reread("two_loads", Path::Kind::plain, 2);
  sweeps.reread("sixteen_loads", Path::Kind::plain, 16);
  sweeps.reread("sixteen_from_l2", Path::Kind::uncached, 16);
}

}  // namespace

Suite adjacent_suite() {
  const std::vector<std::string> patterns{"window", "latency", "throughput", "line"};
  return {
      .name = "adjacent",
      .question = "Each thread reads a[i] and a[i+1]; should it stage them through shared memory first?",
      .parameters = {{"pattern", "which of the variants below", one_of("pattern", patterns),
                      always(patterns)},
                     {"dtype", "of window: f32 or f64", one_of("dtype", {"f32", "f64"}), always({"f32"})},
                     {"from", "of window: dram, or l2 for data that stays there",
                      one_of("from", {"dram", "l2"}), always({"dram", "l2"})},
                     {"size", "bytes of the array; without it, what suits the pattern and the card",
                      canonical_size, always({})},
                     {"radius", "of window: the neighbours that each thread adds to its own element",
                      integer_between(1, 512), always({"1", "32"})},
                     blocks_parameter(),
                     rounds_parameter()},
      .variants = {{"plain", "window: ordinary loads, shared by L1"},
                   {"barrier", "window: the same, with __syncthreads after a thread's own element"},
                   {"ldg", "window: __ldg"},
                   {"texture", "window: a texture object"},
                   {"shared", "window: a shared tile with a halo for each block"},
                   {"warp_shared", "window: a tile for each warp, and only __syncwarp"},
                   {"shuffle", "window: neighbours come from other lanes' registers"},
                   {"vector", "window: 16 bytes of output a thread, from 16-byte loads"},
                   {"memcpy", "window: the driver's copy of the input, the ceiling"},
                   {"one_load", "line: a warp loads each line of an array in L2 once"},
                   {"two_loads", "line: twice, back to back"},
                   {"sixteen_loads", "line: 16 times"},
                   {"sixteen_from_l2", "line: 16 times past L1, which shows what 16 fetches cost"},
                   {"plain_4", "latency, throughput: ordinary loads of 4 bytes from an array in L1"},
                   {"ldg_4", "latency, throughput: __ldg of 4 bytes"},
                   {"texture_4", "latency, throughput: texture fetches of 4 bytes"},
                   {"plain_16", "latency, throughput: ordinary loads of 16 bytes"},
                   {"ldg_16", "latency, throughput: __ldg of 16 bytes"},
                   {"texture_16", "latency, throughput: texture fetches of 16 bytes"}},
      .build = build,
      .finding = adjacent_finding,
  };
}

}  // namespace gpumem

#include "embedded/kernels.hpp"
#include "suites/catalog.hpp"
#include "suites/finding.hpp"
#include "util/units.hpp"

namespace gpumem {
namespace {

constexpr uint64_t kThreads = 256;
constexpr uint64_t kWordTileBytes = kThreads * 8 * sizeof(uint32_t);
constexpr uint64_t kVectorTileBytes = kThreads * 16;

Launch copy_launch(const std::string& kernel, uint64_t tile_bytes, BufferId to, BufferId from,
                   uint64_t bytes) {
  return {embedded_module("copy"),
          "copy::" + kernel,
          {divide_up(bytes, tile_bytes)},
          {kThreads},
          {to, from, bytes}};
}

void build(Experiment& experiment, const Target& target) {
  const uint64_t bytes = parse_bytes(experiment.params.at("size"));
  const BufferId in = experiment.add({"in", DType::u8, bytes, Role::in});
  const BufferId out = experiment.add({"out", DType::u8, bytes, Role::out});
  const Variant ceiling = memcpy_variant(out, in, bytes, target);
  const auto variant = [&](const std::string& name, uint64_t tile_bytes, std::string unavailable = "") {
    return Variant{.name = name,
                   .work = copy_launch(name, tile_bytes, out, in, bytes),
                   .reference = ceiling.reference,
                   .bytes = 2 * bytes,
                   .unavailable = std::move(unavailable)};
  };
  experiment.variants = {variant("uncoalesced", kWordTileBytes),
                         variant("chunked", kWordTileBytes),
                         variant("coalesced", kWordTileBytes),
                         variant("staged", kWordTileBytes),
                         variant("staged_async", kWordTileBytes, needs_sm(target, 80, "cp.async")),
                         variant("tuned", kVectorTileBytes),
                         ceiling};
}

std::string finding(Rows rows) {
  const Rows point = largest_point(rows);
  return sentence_at(point, {compare(point, "coalesced", "uncoalesced")}) +
         sentence("Through shared memory, ",
                  {compare(point, "staged", "coalesced"), compare(point, "staged_async", "coalesced")}) +
         sentence("Overall, ", {share_of(rows, "tuned", "memcpy")});
}

}  // namespace

Variant memcpy_variant(BufferId to, BufferId from, uint64_t bytes, const Target& target) {
  return {.name = "memcpy",
          .work = Copy{{to}, {from}},
          .reference = copy_launch("reference", 4 * kKiB, to, from, bytes),
          .bytes = 2 * bytes,
          .unavailable = target.traced ? kNoPtx : ""};
}

Suite copy_suite() {
  return {
      .name = "copy",
      .question = "What does coalescing buy a plain copy, and does staging it through shared memory help?",
      .parameters = {{"size", "bytes to copy, such as 64MiB", canonical_size, streaming_size}},
      .variants = {{"uncoalesced", "lanes 256 bytes apart, as when walking down columns"},
                   {"chunked", "each thread copies 32 bytes of its own, a word at a time"},
                   {"coalesced", "neighbouring lanes copy neighbouring words"},
                   {"staged", "coalesced, through registers and shared memory"},
                   {"staged_async", "coalesced, into shared memory by cp.async"},
                   {"tuned", "one 16-byte vector a thread"},
                   {"memcpy", "the driver's device-to-device copy"}},
      .build = build,
      .finding = finding,
  };
}

}  // namespace gpumem

#include "suites/probes.hpp"

#include <fmt/format.h>

#include <array>
#include <numeric>

#include "embedded/kernels.hpp"
#include "util/error.hpp"

namespace gpumem {
namespace {

using hierarchy::kThreads;
using Kind = Path::Kind;

constexpr uint64_t kLargestWorkingSet = 8 * kGiB;  // twice its words must fit in 32 bits
constexpr uint64_t kGrain = 32 * 16;               // working sets are rounded down to a warp's widest request

std::string type_of(Path path) {
  constexpr std::array kNames{"Plain", "ReadOnly", "Uncached", "Texture", "Shared"};
  return fmt::format("hierarchy::{}<{}>", kNames.at(static_cast<size_t>(path.kind)),
                     path.width == 4 ? unsigned_type(4) : "uint4");
}

Argument argument_for(Path path, BufferId buffer) {
  return path.kind == Kind::texture ? Argument(Texture{buffer, path.width / 4}) : Argument(buffer);
}

Launch probe_launch(const std::string& kernel, uint64_t blocks, std::vector<Argument> args,
                    uint64_t shared_bytes = 0) {
  return {embedded_module("hierarchy"),
          "hierarchy::" + kernel,
          {blocks},
          {kThreads},
          std::move(args),
          shared_bytes};
}

hierarchy::Chase chase_route(uint64_t size, uint64_t stride, uint32_t rounds) {
  const auto lines = static_cast<uint32_t>(size / kGrain * kGrain / kLineBytes);
  auto step = static_cast<uint32_t>(divide_up(stride, kLineBytes) % lines);
  while (std::gcd(step, lines) != 1) ++step;
  return {lines, step, rounds * (size <= kLargestL1 ? 32 : 4)};
}

}  // namespace

std::string canonical_working_set(const std::string& text) {
  const uint64_t bytes = parse_bytes(text);
  if (bytes < kGrain || bytes > kLargestWorkingSet) {
    throw InputError(fmt::format("'{}' is no working set: use {} bytes to {}", text, kGrain,
                                 format_bytes(kLargestWorkingSet)));
  }
  return format_bytes(bytes);
}

// The default takes about 100 us or more: launching is then a small part of the time, and so is one tick of
// %globaltimer, which is a microsecond on some cards.
Parameter rounds_parameter() {
  return {"rounds", "how long a probe goes on", integer_between(1, 65'536), timed_or_traced({"256"}, {"1"})};
}

Parameter blocks_parameter() {
  return {"blocks", "of a bandwidth probe; by default one for each SM", integer_between(1, 4096),
          [](const Target& target) {
            return std::vector{std::to_string(target.traced ? 2 : target.device.multiprocessors)};
          }};
}

Chases::Chases(Experiment& experiment, uint64_t size, uint64_t stride)
    : experiment_(experiment),
      route_(chase_route(size, stride, std::stoul(experiment.params.at("rounds")))),
      ring_(experiment.add({"ring",
                            DType::u32,
                            uint64_t{route_.lines} * kLineBytes / 4,
                            Role::in,
                            {.kind = Pattern::Kind::ring, .low = route_.step, .span = route_.lines}})),
      sums_(experiment.add({"sums", DType::u32, kThreads, Role::out})),
      cycles_(experiment.add({"cycles", DType::u64, 1, Role::scratch})),
      nanoseconds_(experiment.add({"nanoseconds", DType::u64, 1, Role::scratch})) {}

void Chases::add(const std::string& name, Path path) {
  experiment_.variants.push_back(
      {.name = name,
       .work = probe_launch(fmt::format("chase<{}>", type_of(path)), 1,
                            {sums_, argument_for(path, ring_), route_, cycles_, nanoseconds_},
                            path.kind == Kind::shared ? uint64_t{route_.lines} * kLineBytes : 0),
       .reference = probe_launch("chase_reference", 1, {sums_, ring_, route_, path.width / 4}),
       .probe = true,
       .stays_cached = true,
       .cycle_count = CycleCount{.readings = cycles_, .requests = route_.hops, .nanoseconds = nanoseconds_}});
}

Sweeps::Sweeps(Experiment& experiment, const Target& target, uint64_t size)
    : experiment_(experiment),
      size_(size / kGrain * kGrain),
      blocks_(std::stoul(experiment.params.at("blocks"))),
      rounds_(std::stoul(experiment.params.at("rounds"))),
      streams_(size >= 2 * target.device.l2_bytes),
      data_(experiment.add({"data", DType::u32, size_ / 4, Role::in})),
      sums_(experiment.add({"sums", DType::u32, blocks_ * kThreads, Role::out})) {}

// A block goes at least far enough to reach the next one's start. That is all for an array that streams from
// DRAM, where a block that went further might catch up with the next and find its data in L2.
hierarchy::Sweep Sweeps::route(uint32_t width, uint64_t bytes_per_round) const {
  const uint64_t elements = size_ / width;
  const uint64_t wanted = streams_ ? 0 : rounds_ * bytes_per_round / width / kThreads;
  const uint64_t once = divide_up(divide_up(elements, blocks_) + 32, kThreads);
  return {static_cast<uint32_t>(elements), static_cast<uint32_t>(std::max(wanted, once))};
}

Launch Sweeps::launch(const std::string& kernel, std::vector<Argument> args, Kind kind) const {
  return probe_launch(kernel, blocks_, std::move(args), kind == Kind::shared ? size_ : 0);
}

void Sweeps::add(const std::string& name, Launch work, Launch reference, uint64_t bytes_per_block) {
  experiment_.variants.push_back({.name = name,
                                  .work = std::move(work),
                                  .reference = std::move(reference),
                                  .bytes = blocks_ * bytes_per_block,
                                  .probe = true,
                                  .stays_cached = !streams_});
}

void Sweeps::read(const std::string& name, Path path) {
  const hierarchy::Sweep way = route(16, size_ <= kLargestL1 ? 128 * kKiB : 16 * kKiB);
  add(name,
      launch(fmt::format("read<{}>", type_of(path)), {sums_, argument_for(path, data_), way}, path.kind),
      launch("read_reference", {sums_, data_, way, path.width / 4}), uint64_t{way.steps} * kThreads * 16);
}

void Sweeps::reread(const std::string& name, Kind kind, uint32_t loads) {
  const hierarchy::Sweep way = route(4, 8 * kKiB);
  add(name, launch(fmt::format("reread<{}, {}>", type_of({kind}), loads), {sums_, data_, way}),
      launch("reread_reference", {sums_, data_, way, loads}), uint64_t{way.steps} * kThreads * 4);
}

void Sweeps::write(const std::string& name, Kind kind) {
  const BufferId written = experiment_.add({"written", DType::u32, size_ / 4, Role::out});
  const Launch reference =
      probe_launch("write_reference", divide_up(size_ / 4, kThreads), {written, size_ / 4});
  if (kind == Kind::shared) {
    hierarchy::Sweep way = route(16, 128 * kKiB);
    way.steps = std::max<uint32_t>(way.steps, divide_up(way.elements, kThreads));  // each block has it all
    add(name, launch("write_shared", {written, way}, kind), reference,
        uint64_t{way.steps} * std::min(way.elements, kThreads) * 16);
  } else {
    const hierarchy::Sweep way = route(16, 8 * kKiB);
    add(name, launch("write", {written, way}), reference, uint64_t{way.steps} * kThreads * 16);
  }
}

}  // namespace gpumem

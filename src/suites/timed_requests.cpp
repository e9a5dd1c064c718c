// Variants that repeat one request with a kernel of banks.cu, and so measure its cycles.

#include <fmt/format.h>

#include <algorithm>

#include "banks/lanes.hpp"
#include "embedded/kernels.hpp"
#include "suites/requests.hpp"
#include "util/units.hpp"

namespace gpumem {
namespace {

using model::Op;

constexpr uint64_t kWarps = banks::kThreads / 32;

// Whole lines from 0, up to the end of the last lane's bytes.
uint64_t extent_of(const model::Request& request, std::span<const uint64_t> addresses) {
  uint64_t end = 0;
  model::for_each_lane(request.active,
                       [&](int lane) { end = std::max(end, addresses[lane] + request.width); });
  return round_up(end, model::kLineBytes);
}

struct Kernels {
  std::string timed, reference;
  uint32_t size;  // the reference's last argument
};

Kernels kernels_for(const model::Request& request) {
  const auto [op, width, matrices] = std::tuple(request.op, static_cast<uint32_t>(request.width),
                                                static_cast<uint32_t>(model::matrices_of(request.op)));
  if (request.space == model::Space::constant)
    return {fmt::format("load_constant<{}>", width), "load", width};
  if (op == Op::load) return {fmt::format("load<{}>", width), "load", width};
  if (op == Op::store) return {fmt::format("store<{}>", width), "store", width};
  if (op == Op::atomic) return {"add", "add", width};
  if (is_copy(op))
    return {fmt::format("copy<{}, {}>", width, bypasses_l1(op, request.width)), "store", width};
  if (is_stmatrix(op)) return {fmt::format("store_matrix<{}>", matrices), "store", width};
  const char* name = op >= Op::ldmatrix_x1_trans ? "load_transposed" : "load_matrix";
  return {fmt::format("{}<{}>", name, matrices), name, matrices};
}

std::string why_unavailable(const model::Request& request, const Target& target) {
  const uint64_t window = extent_of(request, request.address);
  if (request.space == model::Space::constant)
    return window > uint64_t{4} * banks::kConstantWords
               ? fmt::format("needs {} of constant memory, and a module has 64 KiB", describe_bytes(window))
               : "";
  if (window > target.device.shared_bytes_per_block) return too_much_shared(window, target.device);
  return is_stmatrix(request.op) ? needs_sm(target, 90, "stmatrix")
         : is_copy(request.op)   ? needs_sm(target, 80, "cp.async")
                                 : "";
}

Variant timed_request(Experiment& experiment, const std::string& name, const model::Request& request,
                      uint32_t repeats) {
  const bool is_constant = request.space == model::Space::constant;
  const uint64_t window = is_constant ? 0 : extent_of(request, request.address);
  banks::Lanes lanes{.words = static_cast<uint32_t>(window / 4), .requests = repeats};
  std::ranges::fill(lanes.offset, -1);
  model::for_each_lane(request.active, [&](int lane) {
    lanes.offset[lane] = static_cast<int32_t>(request.address[lane]);
    if (is_copy(request.op)) lanes.source[lane] = static_cast<uint32_t>(request.source[lane]);
  });

  const auto [timed, reference, size] = kernels_for(request);
  const BufferId in =
      experiment.add({"in", DType::u32, is_constant ? banks::kConstantWords : lanes.words, Role::in});
  const BufferId out = experiment.add(
      {"out", DType::u32, reference.starts_with("load") ? banks::kThreads : lanes.words, Role::out});
  const BufferId cycles = experiment.add({"cycles", DType::u64, 1, Role::scratch});
  std::vector<Argument> args{out, in, lanes, cycles};
  if (is_copy(request.op)) {
    const auto words = static_cast<uint32_t>(extent_of(request, request.source) / 4);
    args.insert(args.end(), {experiment.add({"staged", DType::u32, kWarps * words, Role::scratch}), words});
  }

  const double cycles_of_model = model::cost_of(request).cycles;
  const ModulePtr module = embedded_module("banks");
  Work work = Launch{module, "banks::" + timed, {1}, {banks::kThreads}, args, window};
  if (is_constant) work.placements.push_back({in, module, "_ZN5banks5tableE"});
  return {
      .name = name,
      .work = work,
      .reference =
          Launch{
              module, "banks::" + reference + "_reference", {1}, {banks::kThreads}, {out, in, lanes, size}},
      .cycle_count = CycleCount{cycles, repeats * kWarps,
                                static_cast<uint64_t>(std::popcount(request.active)) * request.width},
      .predicted_cycles = cycles_of_model > 0 ? std::optional(cycles_of_model) : std::nullopt};
}

}  // namespace

void add_timed_requests(Experiment& experiment, const Target& target,
                        const std::vector<std::pair<std::string, model::Request>>& requests,
                        uint32_t rounds) {
  // Variants that race each other run longer, so that launching is a small part of the faster one's time.
  const uint32_t repeats = rounds * banks::kUnroll * (requests.size() > 1 ? 4 : 1);
  for (const auto& [name, request] : requests) {
    const std::string reason = why_unavailable(request, target);
    experiment.variants.push_back(reason.empty() ? timed_request(experiment, name, request, repeats)
                                                 : Variant{.name = name, .unavailable = reason});
  }
}

}  // namespace gpumem

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "banks/lanes.hpp"
#include "util/units.hpp"
#include "suites/catalog.hpp"
#include "suites/finding.hpp"
#include "suites/lane_index.hpp"
#include "embedded/kernels.hpp"
#include "suites/requests.hpp"

namespace gpumem {
namespace {

constexpr uint64_t kRowBytes = 128;  // once round the banks

uint64_t window_bytes(const model::Request& request) {
  uint64_t end = 0;
  model::for_each_lane(request.active,
                       [&](int lane) { end = std::max(end, request.address[lane] + request.width); });
  return round_up(end, kRowBytes);
}

Variant measured_request(Experiment& experiment, const std::string& name, const model::Request& request,
                         uint32_t repeats) {
  const uint64_t window = window_bytes(request);
  banks::Lanes lanes{.words = static_cast<uint32_t>(window / 4), .requests = repeats};
  for (int lane = 0; lane < 32; ++lane) {
    lanes.offset[lane] =
        model::has_lane(request.active, lane) ? static_cast<int32_t>(request.address[lane]) : -1;
  }

  const bool stores = request.op == model::Op::store;
  const BufferId in = experiment.add({"in", DType::u32, lanes.words, Role::in});
  const BufferId out = experiment.add({"out", DType::u32, stores ? lanes.words : banks::kThreads, Role::out});
  const BufferId cycles = experiment.add({"cycles", DType::u64, 1, Role::scratch});

  const int matrices = model::matrices_of(request.op);
  const std::string kernel = matrices > 0 ? "banks::load_matrix" : stores ? "banks::store" : "banks::load";
  const auto size = static_cast<uint32_t>(matrices > 0 ? matrices : request.width);
  const ModulePtr module = embedded_module("banks");
  return {.name = name,
          .work = Launch{module,
                         fmt::format("{}<{}>", kernel, size),
                         {1},
                         {banks::kThreads},
                         {out, in, lanes, cycles},
                         window},
          .reference = Launch{module, kernel + "_reference", {1}, {banks::kThreads}, {out, in, lanes, size}},
          .cycle_count = CycleCount{cycles, uint64_t{repeats} * banks::kThreads / 32,
                                    static_cast<uint64_t>(std::popcount(request.active)) * request.width},
          .predicted_cycles = model::cost_of(request).cycles};
}

void build(Experiment& experiment, const Target& target) {
  Params& params = experiment.params;
  const model::Op op = model::parse_op(params.at("op"));
  if (model::matrices_of(op) > 0) params["width"] = "16";
  const int width = model::parse_width(params.at("width"));
  const auto request = [&](const LaneIndex& index) {
    return model::make_request(model::Space::shared, op, width,
                               [&](int lane) { return index(lane) * width; });
  };

  const auto add = [&](const std::vector<std::pair<std::string, model::Request>>& requests) {
    add_shared_requests(experiment, target, requests, std::stoul(params.at("rounds")));
  };

  if (params.contains("index")) {
    keep_only(params, {"op", "width", "index", "rounds"});
    add({{"index", request(lane_index(params.at("index")))}});
  } else if (params.at("pattern") == "column") {
    params.erase("stride");
    const int pitch = static_cast<int>(kRowBytes) / width;
    const int word = std::max(model::kWordBytes / width, 1);  // padding and XOR must move by whole banks
    add({{"conflicted", request([&](int row) { return row * pitch; })},
         {"padded", request([&](int row) { return row * (pitch + word); })},
         {"swizzled", request([&](int row) { return row * pitch + row * word % pitch; })}});
  } else {
    const int stride = std::stoi(params.at("stride"));
    const char* name = stride > 0 ? "strided" : op == model::Op::store ? "one_address" : "broadcast";
    add({{name, request([&](int lane) { return lane * stride; })}});
  }
}

std::string finding(Rows rows) {
  size_t measured = 0;
  size_t agreeing = 0;
  const Row* slowest = nullptr;
  for (const Row& row : rows) {
    if (!row.figures["cycles"] || row.status != Status::ok) continue;
    ++measured;
    agreeing +=
        std::abs(*row.figures["cycles"] - *row.figures["predicted_cycles"]) <= std::max(0.15, 0.05 * *row.figures["predicted_cycles"]) ? 1 : 0;
    if (slowest == nullptr || *row.figures["cycles"] > *slowest->figures["cycles"]) slowest = &row;
  }
  if (slowest == nullptr) return "";

  std::string cure;
  for (const Rows point : by_point(rows)) {
    const Row* conflicted = timed(point, "conflicted");
    const Row* padded = timed(point, "padded");
    if (!cure.empty() || conflicted == nullptr || padded == nullptr) continue;
    cure = sentence_at(point, {fmt::format("padding takes a column from {:.2f} cycles to {:.2f}",
                                           *conflicted->figures["cycles"], *padded->figures["cycles"])});
  }
  return fmt::format(
      "{} of {} measured requests are within 5% or 0.15 cycle of the prediction. The slowest takes {:.2f} "
      "cycles. {}",
      agreeing, measured, *slowest->figures["cycles"], cure);
}

}  // namespace

void add_shared_requests(Experiment& experiment, const Target& target,
                         const std::vector<std::pair<std::string, model::Request>>& requests,
                         uint32_t rounds) {
  // Variants that race each other run longer, so that launching is a small part of the faster one's time.
  const uint32_t repeats = rounds * banks::kUnroll * (requests.size() > 1 ? 4 : 1);
  for (const auto& [name, request] : requests) {
    if (const uint64_t window = window_bytes(request); window > target.device.shared_bytes_per_block) {
      experiment.variants.push_back({.name = name, .unavailable = too_much_shared(window, target.device)});
    } else {
      experiment.variants.push_back(measured_request(experiment, name, request, repeats));
    }
  }
}

Suite banks_suite() {
  return {
      .name = "banks",
      .question = "How many cycles does a warp's request to shared memory take, and what cures a conflict?",
      .parameters = {{"pattern", "strided, or column: down a tile of 128-byte rows, with its cures",
                      one_of("pattern", {"strided", "column"}), always({"strided", "column"})},
                     {"op", "load, store, ldmatrix.x1, .x2 or .x4",
                      [](const std::string& text) { return model::name_of(model::parse_op(text)); },
                      always({"load", "store", "ldmatrix.x4"})},
                     width_parameter({"4", "8", "16"}),
                     {"stride", "between lanes, in units of width", integer_between(0, 4096),
                      always({"0", "1", "2", "4", "8", "16", "32", "33"})},
                     {"rounds", "how long each warp repeats its request", integer_between(1, 4096),
                      timed_or_traced({std::to_string(kUsualRounds)}, {"1"})},
                     index_parameter(kMiB)},
      .variants = {{"strided", "lane * stride"},
                   {"broadcast", "every lane loads one address (stride 0)"},
                   {"one_address", "every lane stores to one address (stride 0)"},
                   {"conflicted", "a column of the plain tile"},
                   {"padded", "the column, with rows one element longer"},
                   {"swizzled", "the column, with column ^ row"},
                   {"index", "your own expression"}},
      .build = build,
      .finding = finding,
  };
}

}  // namespace gpumem

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "suites/catalog.hpp"
#include "suites/finding.hpp"
#include "suites/lane_index.hpp"
#include "suites/requests.hpp"
#include "util/units.hpp"

namespace gpumem {
namespace {

void build(Experiment& experiment, const Target& target) {
  Params& params = experiment.params;
  const model::Space space = model::parse_space(params.at("space"));
  if (space == model::Space::shared) params.erase("space");
  if (space == model::Space::constant) params["op"] = "load";
  const model::Op op = model::parse_op(params.at("op"));
  if (model::matrices_of(op) > 0) params["width"] = "16";
  if (op == model::Op::atomic) params["width"] = "4";
  const int width = model::parse_width(params.at("width"));
  const auto request = [&](const LaneIndex& index) {
    return model::make_request(space, op, width, [&](int lane) { return index(lane) * width; });
  };

  const auto add = [&](const std::vector<std::pair<std::string, model::Request>>& requests) {
    add_timed_requests(experiment, target, requests, std::stoul(params.at("rounds")));
  };

  if (params.contains("index")) {
    keep_only(params, {"space", "op", "width", "index", "rounds"});
    add({{"index", request(lane_index(params.at("index")))}});
  } else if (params.at("pattern") == "column") {
    params.erase("stride");
    const int pitch = model::kLineBytes / width;
    const int word = std::max(model::kWordBytes / width, 1);  // padding and XOR must move by whole banks
    add({{"conflicted", request([&](int row) { return row * pitch; })},
         {"padded", request([&](int row) { return row * (pitch + word); })},
         {"swizzled", request([&](int row) { return row * pitch + row * word % pitch; })}});
  } else {
    const int stride = std::stoi(params.at("stride"));
    const bool is_load = op == model::Op::load || (model::matrices_of(op) > 0 && !is_stmatrix(op));
    const char* name = stride > 0 ? "strided" : is_load ? "broadcast" : "one_address";
    add({{name, request([&](int lane) { return lane * stride; })}});
  }
}

std::string finding(Rows rows) {
  size_t measured = 0;
  size_t agreeing = 0;
  const Row* slowest = nullptr;
  for (const Row& row : rows) {
    if (!row.figures["cycles"] || !row.figures["predicted_cycles"] || row.status != Status::ok) continue;
    ++measured;
    agreeing += std::abs(*row.figures["cycles"] - *row.figures["predicted_cycles"]) <=
                        std::max(0.15, 0.05 * *row.figures["predicted_cycles"])
                    ? 1
                    : 0;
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

Suite banks_suite() {
  return {
      .name = "banks",
      .question = "How many cycles does a warp's request to shared memory take, and what cures a conflict?",
      .parameters = {{"pattern", "strided, or column: down a tile of 128-byte rows, with its cures",
                      one_of("pattern", {"strided", "column"}), always({"strided", "column"})},
                     {"space", "shared, or constant, which has only loads",
                      one_of("space", {"shared", "constant"}), always({"shared"})},
                     {"op", "load, store, atomic, cp.async[.ca], ldmatrix.xN[.trans] or stmatrix.xN",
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
                   {"one_address", "every lane writes to one address (stride 0)"},
                   {"conflicted", "a column of the plain tile"},
                   {"padded", "the column, with rows one element longer"},
                   {"swizzled", "the column, with column ^ row"},
                   {"index", "your own expression"}},
      .build = build,
      .finding = finding,
  };
}

}  // namespace gpumem

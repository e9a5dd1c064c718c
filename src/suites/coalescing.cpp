#include <fmt/format.h>

#include <algorithm>

#include "coalescing/walk.hpp"
#include "embedded/kernels.hpp"
#include "model/request.hpp"
#include "suites/catalog.hpp"
#include "suites/finding.hpp"
#include "suites/lane_index.hpp"
#include "suites/requests.hpp"
#include "util/units.hpp"

namespace gpumem {
namespace {

using coalescing::Walk;

// Adds variants that walk through one buffer.
class Walks {
 public:
  Walks(Experiment& experiment, const Target& target, model::Op op, uint64_t size)
      : experiment_(experiment),
        size_(size),
        op_(op),
        blocks_(std::min<uint64_t>(
            divide_up(size, 8 * kKiB),
            target.device.multiprocessors * target.device.threads_per_multiprocessor / coalescing::kThreads)),
        data_(experiment.add({"data", DType::u8, size_, op == model::Op::store ? Role::partial : Role::in})),
        sums_(experiment.add({"sums", DType::u32, blocks_ * coalescing::kThreads, Role::out})) {}

  model::Request request(int width, const LaneIndex& index) const {
    return model::make_request(model::Space::global, op_, width,
                               [&](int lane) { return index(lane) * width; });
  }

  // Successive requests are `step` elements apart. Gives their number: as many as fit, and at most `most`.
  uint64_t repeat(const std::string& name, int width, const LaneIndex& index, uint64_t step,
                  uint64_t most = UINT64_MAX) {
    return repeat(name, request(width, index), step * width, most);
  }

  // Each request starts after the last, at the same place in a sector.
  void repeat_packed(const std::string& name, const model::Request& first) {
    const auto [start, end] = extent(first);
    repeat(name, first, round_up(end - start, model::kSectorBytes), UINT64_MAX);
  }

  // One element for each sector of the buffer.
  void random(int width) {
    constexpr uint64_t kPredictedFrom = 256;
    const Walk walk{.requests = size_ / model::kSectorBytes / 32, .random_among = size_ / width};
    const uint64_t sampled = std::clamp<uint64_t>(walk.requests, 1, kPredictedFrom);
    double total = 0;
    for (uint64_t i = 0; i < sampled; ++i) {
      total += model::cost_of(request(width, [&](int lane) { return walk.random_element(i, lane); })).count;
    }
    add("random", width, walk, 32 * width, total / static_cast<double>(sampled));
  }

 private:
  static std::pair<uint64_t, uint64_t> extent(const model::Request& request) {
    std::vector<uint64_t> addresses;
    model::for_each_lane(request.active, [&](int lane) { addresses.push_back(request.address[lane]); });
    return {std::ranges::min(addresses), std::ranges::max(addresses) + request.width};
  }

  uint64_t repeat(const std::string& name, const model::Request& first, uint64_t step_bytes, uint64_t most) {
    Walk walk{.step = step_bytes};
    for (int lane = 0; lane < 32; ++lane) {
      walk.offset[lane] =
          model::has_lane(first.active, lane) ? static_cast<int32_t>(first.address[lane]) : -1;
    }
    const uint64_t end = extent(first).second;
    walk.requests =
        end > std::min<uint64_t>(size_, INT32_MAX) ? 0 : std::min(most, (size_ - end) / walk.step + 1);
    add(name, first.width, walk, model::distinct_bytes(first), model::cost_of(first).count);
    return walk.requests;
  }

  void add(const std::string& name, int width, const Walk& walk, uint64_t request_bytes,
           double sectors_per_request) {
    const std::string kernel = op_ == model::Op::store ? "coalescing::store" : "coalescing::load";
    Launch launch{embedded_module("coalescing"),
                  fmt::format("{}<{}>", kernel, width),
                  {blocks_},
                  {coalescing::kThreads},
                  {data_, walk}};
    if (op_ == model::Op::load) launch.args.insert(launch.args.begin(), sums_);
    Launch reference = launch;
    reference.kernel = kernel + "_reference";
    reference.args.emplace_back(static_cast<uint32_t>(width));
    experiment_.variants.push_back(
        {.name = name,
         .work = launch,
         .reference = reference,
         .bytes = walk.requests * request_bytes,
         .touched_bytes = static_cast<uint64_t>(static_cast<double>(walk.requests) * sectors_per_request) *
                          model::kSectorBytes,
         .unavailable =
             walk.requests > 0 ? "" : "reaches past the end of a buffer of " + describe_bytes(size_),
         .predicted_sectors = sectors_per_request});
  }

  Experiment& experiment_;
  uint64_t size_;
  model::Op op_;
  uint64_t blocks_;
  BufferId data_, sums_;
};

void build(Experiment& experiment, const Target& target) {
  Params& params = experiment.params;
  Walks walks(experiment, target, model::parse_op(params.at("op")), parse_bytes(params.at("size")));
  const int width = std::stoi(params.at("width"));
  const int stride = std::stoi(params.at("stride"));
  const int offset = std::stoi(params.at("offset"));
  const int fields = std::stoi(params.at("fields"));
  const std::string pattern = params.contains("index") ? "index" : params.at("pattern");
  const auto in_order = [](int lane) { return lane; };
  std::vector<std::string> meaningful{"pattern", "op", "size", "width"};

  if (pattern == "index") {
    meaningful[0] = "index";
    walks.repeat_packed("index", walks.request(width, lane_index(params.at("index"))));
  } else if (pattern == "widths") {
    meaningful.pop_back();
    for (const int bytes : {1, 2, 4, 8, 16})
      walks.repeat(fmt::format("width_{}", bytes), bytes, in_order, 32);
  } else if (pattern == "strided") {
    meaningful.emplace_back("stride");
    walks.repeat("strided", width, [&](int lane) { return lane * stride; }, 32 * stride);
  } else if (pattern == "shifted") {
    meaningful.emplace_back("offset");
    const uint64_t requests = walks.repeat("misaligned", width, [&](int lane) { return lane + offset; }, 32);
    walks.repeat("aligned", width, in_order, 32, requests);
  } else if (pattern == "permuted") {
    walks.repeat("permuted", width, [](int lane) { return (lane * 13 + 5) % 32; }, 32);
    walks.repeat("in_order", width, in_order, 32);
  } else if (pattern == "structs") {
    meaningful.emplace_back("fields");
    const uint64_t requests =
        walks.repeat("aos", width, [&](int lane) { return lane * fields; }, 32 * fields);
    walks.repeat("soa", width, in_order, 32, requests);
  } else {
    walks.random(width);
  }
  keep_only(params, meaningful);
}

// "loads fall from 2900 GB/s at stride 1 to 180 at stride 32"
std::string stride_clause(Rows rows, const std::string& op) {
  std::vector<const Row*> strided;
  for (const Row& row : rows) {
    if (row.variant != "strided" || !row.figures["gb_per_s"] || row.params.at("op") != op) continue;
    const auto same = [&](const char* name) { return row.params.at(name) == strided[0]->params.at(name); };
    if (strided.empty() || (same("width") && same("size"))) strided.push_back(&row);
  }
  if (strided.size() < 2) return "";
  const auto [slowest, fastest] =
      std::ranges::minmax(strided, {}, [](const Row* row) { return row->figures["gb_per_s"]; });
  return fmt::format("{}s fall from {:.0f} useful GB/s at stride {} to {:.0f} at stride {}", op,
                     *fastest->figures["gb_per_s"], fastest->params.at("stride"),
                     *slowest->figures["gb_per_s"], slowest->params.at("stride"));
}

std::string finding(Rows rows) {
  std::string text = sentence("With a stride, ", {stride_clause(rows, "load"), stride_clause(rows, "store")});
  for (const std::string op : {"load", "store"}) {
    std::vector<std::string> clauses;
    for (const auto& [variant, other] : {std::pair{"width_16", "width_1"},
                                         {"misaligned", "aligned"},
                                         {"permuted", "in_order"},
                                         {"soa", "aos"}}) {
      std::string clause;
      for (const Rows point : by_point(rows)) {
        if (clause.empty() && point[0].params.at("op") == op) clause = compare(point, variant, other);
      }
      clauses.push_back(clause);
    }
    text += sentence("For " + op + "s, ", clauses);
  }
  return text;
}

}  // namespace

void add_global_request(Experiment& experiment, const Target& target, const model::Request& request) {
  Walks(experiment, target, request.op, target.streaming_bytes()).repeat_packed("request", request);
}

Suite coalescing_suite() {
  const std::vector<std::string> patterns{"widths", "strided", "shifted", "permuted", "structs", "random"};
  return {
      .name = "coalescing",
      .question = "How much bandwidth does each order of a warp's addresses leave, for loads and for stores?",
      .parameters = {{"pattern", "which of the variants below", one_of("pattern", patterns),
                      always(patterns)},
                     {"op", "load or store", one_of("op", {"load", "store"}), always({"load", "store"})},
                     {"size", "bytes of the buffer that is walked", canonical_size, streaming_size},
                     width_parameter({"4"}),
                     {"stride", "of strided, in elements", integer_between(1, 65'536),
                      always({"1", "2", "4", "8", "16", "32"})},
                     {"offset", "of shifted, in elements", integer_between(1, 65'536), always({"1"})},
                     {"fields", "of structs: elements in one, of which one is used", integer_between(2, 1024),
                      always({"4"})},
                     index_parameter(64 * kMiB)},
      .variants = {{"width_1", "widths: neighbouring bytes"},
                   {"width_2", "widths: 2 bytes a lane"},
                   {"width_4", "widths: 4 bytes a lane"},
                   {"width_8", "widths: 8 bytes a lane"},
                   {"width_16", "widths: 16 bytes a lane"},
                   {"strided", "strided: lane * stride"},
                   {"misaligned", "shifted: lane + offset"},
                   {"aligned", "shifted: its cure"},
                   {"permuted", "permuted: 32 neighbours in shuffled order"},
                   {"in_order", "permuted: the same in order"},
                   {"aos", "structs: one field of an array of structs"},
                   {"soa", "structs: that field of a struct of arrays"},
                   {"random", "random: every lane anywhere in the buffer"},
                   {"index", "your own expression; each warp repeats it after the last"}},
      .build = build,
      .finding = finding,
  };
}

}  // namespace gpumem

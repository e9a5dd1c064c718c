#include <fmt/format.h>

#include <algorithm>
#include <climits>
#include <memory>

#include "cli/commands.hpp"
#include "cli/measure.hpp"
#include "cli/prediction_options.hpp"
#include "model/lane_scope.hpp"
#include "report/predictions.hpp"
#include "util/text.hpp"
#include "util/units.hpp"

namespace gpumem::cli {
namespace {

struct ExplainOptions : PredictionOptions {
  std::optional<std::string> index, offsets, active, space, op, width, max_excess;
  std::vector<std::string> lets;
};

// Negative where the lane is off.
using ByteOffsets = std::function<int64_t(int lane)>;

ByteOffsets listed_offsets(const ExplainOptions& options, model::Op op) {
  if (!options.lets.empty() || options.active) {
    throw InputError("--let and --active go with an expression; in --offsets, -1 turns a lane off");
  }
  std::string text = printable(*options.offsets);
  std::ranges::replace(text, ',', ' ');
  std::vector<int64_t> offsets;
  for (const std::string& word : split(text, ' ')) {
    if (word.empty()) continue;
    offsets.push_back(located("--offsets", [&] { return parse_integer(word, -1, kLargestSize); }));
  }
  const int needed = model::addressing_lanes(op, options.arch());
  if (std::ssize(offsets) != needed && std::ssize(offsets) != model::warp_size(options.arch())) {
    throw InputError(fmt::format("--offsets: give one for each of {} lanes, not {}; -1 turns a lane off",
                                 needed, offsets.size()));
  }
  return [offsets](int lane) { return offsets[lane]; };
}

ByteOffsets computed_offsets(const ExplainOptions& options, int element_bytes) {
  model::LaneScope scope;
  for (const std::string& let : options.lets) {
    located("--let", [&] {
      const auto [name, value] = model::parse_assignment(let);
      scope.define(name, value);
    });
  }
  if (options.active) located("--active", [&] { scope.restrict_to(*options.active); });
  return [scope, element_bytes, expression = scope.parse(*options.index)](int lane) mutable -> int64_t {
    if (!scope.enter(lane)) return -1;
    const int64_t index = scope.value_of(expression);
    if (index < 0) {
      throw InputError(
          fmt::format("lane {} has the negative index {}; --active turns lanes off", lane, index));
    }
    if (static_cast<uint64_t>(index) > kLargestSize / element_bytes) {
      throw InputError(fmt::format("lane {} has the index {}, past the limit of {}", lane, index,
                                   describe_bytes(kLargestSize)));
    }
    return index * element_bytes;
  };
}

model::Explanation predict(const ExplainOptions& options) {
  if (options.index.has_value() == options.offsets.has_value()) {
    throw InputError("give either an expression, as in gpumem explain 'lane*33', or --offsets");
  }
  const model::Space space = model::parse_space(options.space.value_or("shared"));
  const model::Op op = model::parse_op(options.op.value_or("load"));
  const std::optional<DType> dtype = options.dtype();
  if (model::matrices_of(op) != 0 && options.index && !dtype) {
    throw InputError(fmt::format("{:.8} needs --dtype, to know what the expression counts", name_of(op)));
  }
  const int width = options.width ? model::parse_width(*options.width)
                                  : model::usual_width(op, dtype ? size_of(*dtype) : model::kWordBytes);
  const int element_bytes = options.offsets ? 1 : dtype ? size_of(*dtype) : width;
  const ByteOffsets offsets =
      options.offsets ? listed_offsets(options, op) : computed_offsets(options, element_bytes);
  const model::Request request = model::make_request(space, op, width, offsets, options.arch());
  if (request.active == 0) throw InputError("every lane is off, so there is no request");
  return model::explain(request, options.arch(), element_bytes);
}

ExitStatus explain(const ExplainOptions& options) {
  const int64_t most = located("--max-excess", [&] {
    return options.max_excess ? parse_integer(*options.max_excess, 0, INT_MAX) : INT_MAX;
  });
  model::Explanation answer = predict(options);
  if (options.measure) measure(answer, options.device);
  options.print(report::to_text(answer, stdout_style()), report::to_json(answer));
  if (answer.cost.excess() <= most) return ExitStatus::ok;
  write_diagnostic(
      fmt::format("gpumem: an excess of {} is more than --max-excess {}\n", answer.cost.excess(), most));
  return ExitStatus::failed;
}

}  // namespace

Command explain_command() {
  const auto options = std::make_shared<ExplainOptions>();
  return {
      .name = "explain",
      .summary = "Predict what one warp's request costs, and show why",
      .examples = {"gpumem explain 'lane*33'", "gpumem explain 'lane+1' --space global",
                   "gpumem explain 'lane*pitch' --let pitch=72 --dtype f16 --op ldmatrix.x4 --max-excess 0"},
      .options = options->after({
          {"index", "EXPRESSION", "Each lane's index, in C: elements of --dtype, or else of --width",
           &options->index},
          {"--let", "NAME=VALUE", "A variable; it may use lane and earlier variables", &options->lets},
          {"--active", "EXPRESSION", "Only the lanes for which this is true take part", &options->active},
          {"--offsets", "LIST", "Each lane's byte offset, in place of an index; -1 is off",
           &options->offsets},
          {"--space", "NAME", "shared (default), global, local, constant, texture", &options->space},
          {"--op", "NAME", "load (default), store, atomic, cp.async[.ca], ldmatrix.xN[.trans], stmatrix.xN",
           &options->op},
          {"--width", "BYTES", "What a lane moves: 1, 2, 4, 8, 16 (default: one element, or 4)",
           &options->width},
          {"--max-excess", "N", "Exit with 1 if the cost is more than N above the ideal",
           &options->max_excess},
      }),
      .run = [options] { return explain(*options); },
  };
}

}  // namespace gpumem::cli

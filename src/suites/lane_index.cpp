#include "suites/lane_index.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "model/request.hpp"
#include "util/error.hpp"
#include "util/expression.hpp"
#include "util/text.hpp"

namespace gpumem {

LaneIndex lane_index(const std::string& expression) {
  return [parsed = Expression(expression, {"lane"})](int lane) {
    return parsed.evaluate(std::array<int64_t, 1>{lane});
  };
}

Parameter index_parameter(int64_t largest) {
  const auto canonical = [largest](const std::string& text) {
    const LaneIndex typed = lane_index(text);
    std::string packed = without_spaces(text);
    for (int lane = 0; lane < 32; ++lane) {
      if (const int64_t index = typed(lane); index < 0 || index > largest) {
        throw InputError(fmt::format("lane {} has the index {}: use 0 to {}", lane, index, largest));
      }
    }
    return packed;
  };
  return {"index", "your own pattern: each lane's index in units of width, such as lane*72", canonical,
          always({})};
}

Parameter width_parameter(std::vector<std::string> defaults) {
  return {"width", "bytes a lane: 1, 2, 4, 8 or 16",
          [](const std::string& text) { return std::to_string(model::parse_width(text)); },
          always(std::move(defaults))};
}

void keep_only(Params& params, const std::vector<std::string>& names) {
  std::erase_if(params,
                [&](const auto& parameter) { return !std::ranges::contains(names, parameter.first); });
}

}  // namespace gpumem

#include "model/tile.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "model/lane_groups.hpp"
#include "model/lane_scope.hpp"
#include "util/error.hpp"
#include "util/text.hpp"

namespace gpumem::model {
namespace {

// The NAME=VALUE pieces of an access, in their order.
class Settings {
 public:
  explicit Settings(std::string_view text) {
    for (const std::string& piece : split(text, ';')) {
      if (!piece.empty()) rest_.push_back(parse_assignment(piece));
    }
  }

  std::optional<std::string> take(std::string_view name) {
    const auto named = [&](const auto& setting) { return setting.first == name; };
    const auto found = std::ranges::find_if(rest_, named);
    if (found == rest_.end()) return std::nullopt;
    std::string value = found->second;
    if (std::erase_if(rest_, named) > 1) throw InputError(fmt::format("'{}' is given twice", name));
    return value;
  }

  std::string require(std::string_view name) {
    if (std::optional<std::string> value = take(name)) return *value;
    throw InputError(fmt::format("'{}' is missing: write as in 'op=load; row=lane; col=k; k=0..31'", name));
  }

  const auto& rest() const { return rest_; }

 private:
  std::vector<std::pair<std::string, std::string>> rest_;
};

struct Loop {
  std::string name;
  size_t position = 0;
  int64_t first = 0;
  uint64_t count = 0;
};

// Walks the loops of one access and asks each lane where it is.
class Walk {
 public:
  // `most` is how many requests the tile has room for.
  Walk(Settings settings, size_t most) {
    const std::string row = settings.require("row");
    const std::string col = settings.require("col");
    const std::optional<std::string> active = settings.take("active");
    const auto is_range = [](const std::string& value) { return value.contains(".."); };
    for (const auto& setting : settings.rest()) {
      if (is_range(setting.second)) add_loop(setting.first, setting.second, most);
    }
    for (const auto& setting : settings.rest()) {
      if (!is_range(setting.second))
        located(setting.first, [&] { scope_.define(setting.first, setting.second); });
    }
    if (active) scope_.restrict_to(*active);
    row_ = scope_.parse(row);
    col_ = scope_.parse(col);

    // A variable that nothing mentions is most likely a misspelt key, such as "widht=16".
    for (const auto& [name, value] : settings.rest()) {
      if (is_range(value) || scope_.uses(name) || row_->uses(name) || col_->uses(name)) continue;
      throw InputError(unknown_name("key", name, {"op", "row", "col", "width", "active"}) +
                       ", or a variable that they use");
    }
  }

  std::vector<TileRequest> requests(const Tile& tile, const Access& access) {
    std::vector<TileRequest> all;
    for (uint64_t turn = 0; turn < turns_; ++turn) {
      uint64_t rest = turn;
      std::string where;
      for (const Loop& loop : loops_) {
        const int64_t value = loop.first + static_cast<int64_t>(rest % loop.count);
        rest /= loop.count;
        scope_.set(loop.position, value);
        where += fmt::format(", {}={}", loop.name, value);
      }
      const TileRequest request = visit_lanes(tile, access, where);
      if (request.active != 0) all.push_back(request);
    }
    if (all.empty()) throw InputError("no lane is ever active");
    return all;
  }

 private:
  void add_loop(const std::string& name, const std::string& range, size_t most) {
    const size_t dots = range.find("..");
    const int64_t first = located(name, [&] { return evaluate(range.substr(0, dots)); });
    const int64_t last = located(name, [&] { return evaluate(range.substr(dots + 2)); });
    if (last < first) throw InputError(fmt::format("{}={} is empty: put the lower end first", name, range));
    const uint64_t steps = static_cast<uint64_t>(last) - static_cast<uint64_t>(first);
    if (steps >= most / turns_) {
      throw InputError(fmt::format("the accesses make more than {} requests: shorten a loop, such as '{}'",
                                   kMostTileRequests, name));
    }
    turns_ *= steps + 1;
    loops_.push_back({name, scope_.declare(name), first, steps + 1});
  }

  TileRequest visit_lanes(const Tile& tile, const Access& access, const std::string& where) {
    const int vector = divide_up(access.width, tile.element_bytes);
    TileRequest request;
    // Building a request has the model check its form. Its addresses come later, with a layout.
    const auto visit = [&](int lane) {
      if (!scope_.enter(lane)) return -1;
      const int64_t row = scope_.value_of(*row_);
      const int64_t col = scope_.value_of(*col_);
      const auto reject = [&](const std::string& cause) {
        throw InputError(fmt::format("at lane={}{}: row {}, col {} {}", lane, where, row, col, cause));
      };
      if (row < 0 || row >= tile.rows || col < 0 || col >= tile.cols) {
        reject(fmt::format("is outside the {}x{} tile", tile.rows, tile.cols));
      }
      if (col % vector != 0) reject(fmt::format("is misaligned for a vector of {} elements", vector));
      if (col + vector > tile.cols) reject(fmt::format("has no room in its row for {} elements", vector));
      request.row[lane] = row;
      request.col[lane] = col;
      return 0;
    };
    request.active = make_request(Space::shared, access.op, access.width, visit, tile.arch).active;
    return request;
  }

  LaneScope scope_;
  std::vector<Loop> loops_;
  uint64_t turns_ = 1;
  std::optional<Expression> row_, col_;
};

void add_access(Tile& tile, const std::string& text, bool typed) {
  Settings settings(text);
  Access access{.text = printable(trim(text)), .op = parse_op(settings.take("op").value_or("load"))};
  const std::optional<std::string> width = settings.take("width");
  access.width =
      width ? parse_width(*width) : usual_width(access.op, typed ? tile.element_bytes : kWordBytes);
  if (!typed) {
    if (matrices_of(access.op) != 0) throw InputError(fmt::format("{:.8} needs --dtype", name_of(access.op)));
    if (tile.accesses.empty()) tile.element_bytes = access.width;
    if (tile.element_bytes != access.width) throw InputError("accesses of different widths need --dtype");
  }
  lane_groups_of({.op = access.op, .width = access.width}, tile.arch);  // refuses what is not known

  size_t room = kMostTileRequests;
  for (const Access& earlier : tile.accesses) room -= std::min(room, earlier.requests.size());
  access.requests = Walk(std::move(settings), room).requests(tile, access);
  tile.accesses.push_back(std::move(access));
}

}  // namespace

int Tile::widest_vector() const {
  return divide_up(std::ranges::max_element(accesses, {}, &Access::width)->width, element_bytes);
}

Tile parse_tile(std::string_view shape, std::optional<DType> dtype, const std::vector<std::string>& accesses,
                Arch arch) {
  const std::vector<uint64_t> extents = located("--tile", [&] { return parse_shape(shape, "ROWSxCOLS"); });
  Tile tile{.element_bytes = dtype ? static_cast<int>(size_of(*dtype)) : 1, .arch = arch};
  const auto check_size = [&] {
    if (extents[0] * extents[1] * tile.element_bytes <= kLargestTile) return;
    throw InputError(
        fmt::format("--tile: {} is larger than the limit of {}", shape, describe_bytes(kLargestTile)));
  };
  check_size();
  tile.rows = extents[0];
  tile.cols = extents[1];
  for (size_t i = 0; i < accesses.size(); ++i) {
    located(fmt::format("access {}", i + 1), [&] { add_access(tile, accesses[i], dtype.has_value()); });
    check_size();  // without a dtype, the first access has only now told the size of an element
  }
  return tile;
}

}  // namespace gpumem::model

#include "report/plots.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <ranges>

#include "report/keyed_table.hpp"
#include "report/markup.hpp"
#include "report/quantities.hpp"
#include "util/error.hpp"
#include "util/lists.hpp"
#include "util/text.hpp"
#include "util/units.hpp"

namespace gpumem::report {
namespace {

using Rows = std::vector<Row>;

constexpr size_t kFewestInSweep = 3;

// Both the groups and their rows keep their order.
std::vector<Rows> grouped(std::span<const Row> rows, auto key_of) {
  std::map<decltype(key_of(rows[0])), size_t> places;
  std::vector<Rows> groups;
  for (const Row& row : rows) {
    const size_t place = places.try_emplace(key_of(row), groups.size()).first->second;
    groups.resize(places.size());
    groups[place].push_back(row);
  }
  return groups;
}

std::optional<double> magnitude_of(const std::string& value) {
  int64_t number = 0;
  const char* end = value.data() + value.size();
  if (const auto read = std::from_chars(value.data(), end, number); read.ptr == end)
    return static_cast<double>(number);
  try {
    return static_cast<double>(parse_bytes(value));
  } catch (const InputError&) {
    return std::nullopt;
  }
}

Params without(Params params, const Params& others) {
  for (const auto& [name, value] : others) params.erase(name);
  return params;
}

// The rows that differ only along `axis`.
std::vector<Rows> lines_along(const std::string& axis, const Rows& rows) {
  return grouped(rows,
                 [&](const Row& row) { return std::pair(row.variant, without(row.params, {{axis, ""}})); });
}

// The parameter that gives the longest line.
std::optional<std::string> axis_of(const Rows& rows) {
  std::optional<std::string> axis;
  size_t longest = kFewestInSweep - 1;
  for (const std::string& name : std::views::keys(rows[0].params)) {
    if (!std::ranges::all_of(rows,
                             [&](const Row& row) { return magnitude_of(row.params.at(name)).has_value(); }))
      continue;
    for (const Rows& line : lines_along(name, rows)) {
      if (line.size() > longest) std::tie(axis, longest) = std::pair(name, line.size());
    }
  }
  return axis;
}

// Each quantity that says most of some row, with all the rows that have it. A probe beside racing variants
// asks for no plot of its own.
std::vector<std::pair<const Quantity*, Rows>> by_quantity(const Rows& rows) {
  std::vector<std::pair<const Quantity*, Rows>> found;
  const bool racing = std::ranges::any_of(rows, [](const Row& row) { return row.speedup && !row.baseline; });
  for (const Row& row : rows) {
    if (racing && !row.speedup) continue;
    for (const Quantity* quantity : quantities_of(row)) {
      if (std::ranges::contains(std::views::keys(found), quantity)) continue;
      found.emplace_back(quantity,
                         those_of(rows, [&](const Row& other) { return quantity->in(other).has_value(); }));
    }
  }
  return found;
}

Plot frame(const std::string& title, const Quantity& quantity, const Rows& rows) {
  std::string caption = format_params(constant_params(rows));
  if (std::ranges::any_of(rows, &Row::estimated)) caption += " (from a sample of the blocks)";
  return {title, std::string(trim(caption)), !quantity.measured};
}

// A series is named by what sets it apart.
Plot line_plot(const Rows& rows, const Quantity& quantity, const std::string& axis) {
  Params common = constant_params(rows);
  common[axis];
  Sweep sweep{axis};
  for (Rows& line : lines_along(axis, rows)) {
    std::ranges::sort(line, {}, [&](const Row& row) { return magnitude_of(row.params.at(axis)); });
    Series& series = sweep.series.emplace_back();
    series.name = trim(line[0].variant + " " + format_params(without(line[0].params, common)));
    for (const Row& row : line) {
      const std::string& x = row.params.at(axis);
      if (const auto y = quantity.measured_in(row)) series.measured.push_back({*magnitude_of(x), *y, x});
      if (const auto y = quantity.predicted_in(row)) series.predicted.push_back({*magnitude_of(x), *y, x});
    }
  }
  Plot plot = frame(fmt::format("{} by {}, {}", quantity.title, axis, quantity.unit), quantity, rows);
  plot.marks = std::move(sweep);
  return plot;
}

// Too many lines are split into a plot for each value of another parameter, and in the end by the palette.
void add_line_plots(const Rows& rows, const Quantity& quantity, const std::string& axis,
                    std::vector<Plot>& plots) {
  constexpr size_t kComfortable = 5;
  Params varying = without(rows[0].params, constant_params(rows));
  varying.erase(axis);
  const std::vector<Rows> lines = lines_along(axis, rows);
  if (lines.size() > kComfortable && !varying.empty()) {
    for (const Rows& part :
         grouped(rows, [&](const Row& row) { return row.params.at(varying.begin()->first); }))
      add_line_plots(part, quantity, axis, plots);
    return;
  }
  for (size_t first = 0; first < lines.size(); first += kSeriesColours) {
    auto some = lines | std::views::drop(first) | std::views::take(kSeriesColours) | std::views::join;
    const auto part = std::ranges::to<Rows>(some);
    plots.push_back(line_plot(part, quantity, axis));
  }
}

// Speedups where the variants race each other, else the figure itself.
Plot bar_plot(const Rows& rows, const Quantity& quantity) {
  const auto baseline = std::ranges::find_if(rows, &Row::baseline);
  const Params common = constant_params(rows);
  const bool racing = quantity.measured && baseline != rows.end() && common == rows[0].params &&
                      std::ranges::all_of(rows, [](const Row& row) { return row.speedup.has_value(); });
  std::vector<Bar> bars;
  for (const Row& row : rows) {
    const double value = *quantity.in(row);
    const std::string label(trim(row.variant + " " + format_params(without(row.params, common))));
    bars.push_back(racing
                       ? Bar{label, row.speedup->value,
                             fmt::format("{:.2f}× · {} {}", row.speedup->value, brief(value), quantity.unit),
                             row.baseline}
                       : Bar{label, value, brief(value)});
  }
  Plot plot = frame(
      racing ? "Speedup over " + baseline->variant : fmt::format("{}, {}", quantity.title, quantity.unit),
      quantity, rows);
  plot.marks = std::move(bars);
  return plot;
}

// A point has a plot of its own. Points of a single row share one.
void add_bar_plots(const Rows& rows, std::vector<Plot>& plots) {
  std::vector<Rows> points(1);
  for (Rows& point : grouped(rows, [](const Row& row) { return row.params; })) {
    point.size() == 1 ? points[0].push_back(point[0]) : points.push_back(std::move(point));
  }
  std::ranges::rotate(points, points.begin() + 1);
  for (const Rows& point : points) {
    for (const auto& [quantity, holders] : by_quantity(point)) {
      if (holders.size() > 1) plots.push_back(bar_plot(holders, *quantity));
    }
  }
}

}  // namespace

std::vector<Plot> plots_of(std::span<const Row> all_rows) {
  const Rows drawable = those_of(all_rows, [](const Row& row) { return !quantities_of(row).empty(); });
  const auto parameter_names = [](const Row& row) {
    const auto names = std::views::keys(row.params);
    return std::vector(names.begin(), names.end());
  };

  std::vector<Plot> lines, bars;
  for (const Rows& rows : grouped(drawable, parameter_names)) {
    if (const std::optional<std::string> axis = axis_of(rows)) {
      for (const auto& [quantity, holders] : by_quantity(rows))
        add_line_plots(holders, *quantity, *axis, lines);
    } else {
      add_bar_plots(rows, bars);
    }
  }
  lines.append_range(bars | std::views::as_rvalue);
  return lines;
}

}  // namespace gpumem::report

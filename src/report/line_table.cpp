#include "report/line_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "util/lists.hpp"
#include "util/text.hpp"

namespace gpumem::report {
namespace {

uint64_t excess_of(const LineTraffic& line) { return line.actual - std::min(line.actual, line.ideal); }

// The worst few, and the worst of every other kind of access that has any excess.
std::vector<const LineTraffic*> worst_lines(const Row& row) {
  constexpr size_t kAlwaysShown = 3;
  std::vector<const LineTraffic*> worst;
  std::set<std::string> kinds;
  for (const LineTraffic& line : row.lines) {
    if (excess_of(line) > 0 && (kinds.insert(line.space + line.op).second || worst.size() < kAlwaysShown))
      worst.push_back(&line);
  }
  return worst;
}

// "excess in all: 96 sectors and 12 wavefronts; --json has 2 more lines with excess"
std::string total_excess(const Row& row, size_t shown) {
  std::map<std::string, uint64_t> by_unit;
  size_t costly = 0;
  for (const LineTraffic& line : row.lines) {
    if (excess_of(line) == 0) continue;
    by_unit[line.space == "shared"     ? "wavefront"
            : line.space == "constant" ? "constant read"
                                       : "sector"] += excess_of(line);
    ++costly;
  }
  const auto totals = each_of(by_unit, [](const auto& total) { return counted(total.second, total.first); });
  return "excess in all: " + join(totals, ", ") +
         (costly > shown ? fmt::format("; {} left out, which --json has", counted(costly - shown, "line"))
                         : "");
}

void add_source_line(KeyedTable& keyed, const Row& row, const LineTraffic& line, bool with_steps) {
  std::vector<Cell>& cells = keyed.add_line(row).cells;
  if (with_steps) cells.push_back({line.step ? fmt::to_string(*line.step + 1) : ""});
  cells.insert(cells.end(), {{line.name()},
                             {line.space + " " + line.op},
                             {fmt::to_string(line.requests)},
                             {fmt::to_string(line.actual), excess_of(line) > 0 ? Ink::red : Ink::plain},
                             {fmt::to_string(line.ideal)}});
  const auto remark = [&](std::string_view text) {
    keyed.table.lines.push_back({.remark = {std::string(trim(text)), Ink::dim}});
  };
  if (!line.text.empty()) remark(line.text);
  if (!line.chain.empty())
    remark(fmt::format("> {}  {}", line.chain.back().name(), trim(line.chain.back().text)));
}

}  // namespace

Table line_table(std::span<const Row> rows, bool every_line) {
  KeyedTable keyed(rows);
  const bool with_steps = std::ranges::any_of(rows, [](const Row& row) { return !row.steps.empty(); });
  if (with_steps) keyed.table.columns.push_back({"step"});
  for (const char* title : {"line", "access"}) keyed.table.columns.push_back({title});
  for (const char* title : {"requests", "actual", "ideal"}) keyed.table.columns.push_back({title, true});
  for (const Row& row : rows) {
    if (every_line) {
      for (const LineTraffic& line : row.lines) add_source_line(keyed, row, line, with_steps);
    } else if (const std::vector<const LineTraffic*> worst = worst_lines(row); !worst.empty()) {
      for (const LineTraffic* line : worst) add_source_line(keyed, row, *line, with_steps);
      if (worst.size() > 1) keyed.table.lines.push_back({.remark = {total_excess(row, worst.size())}});
    }
  }
  return keyed.table;
}

}  // namespace gpumem::report

#include "report/result_tables.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <map>
#include <ranges>

#include "core/text.hpp"

namespace gpumem::report {
namespace {

using Rows = std::span<const Row>;

struct Figure {
  Table::Column column;
  std::function<Cell(const Row&)> cell;
};

struct FlagMark {
  char letter;
  const char* meaning;
};

// In the order of Flag.
constexpr std::array kMarks{
    FlagMark{'C', "the data stays in L2, so GB/s is not DRAM's; for that use --cache cold and a larger size"},
    FlagMark{'L', "an empty launch takes a quarter of this time or more; --set a larger size"},
    FlagMark{'N', "the samples disagree by more than 2%; is something else using the card?"},
    FlagMark{'T', "the card lowered its clocks for power or heat"},
    FlagMark{'D',
             "another process is using the card, so times may hold its work too; run again when it is free"},
    FlagMark{'S', "registers spill to local memory, which a trace does not count"},
    FlagMark{'P',
             "GB/s passes the pins' rate: a cache serves the data, or \"bytes\" counts more than the kernel "
             "moves"},
    FlagMark{'B', "outputs were checked in a sample of the blocks only; --blocks all runs every one"}};

template <class T>
Cell number(const std::optional<T>& value, const char* format = "{}") {
  return {value ? fmt::format(fmt::runtime(format), *value) : ""};
}

Cell four_digits(const std::optional<double>& value) {
  if (!value) return {};
  return {fmt::format("{:.{}f}", *value, *value < 10 ? 3 : *value < 100 ? 2 : *value < 1000 ? 1 : 0)};
}

Cell speedup(const Row& row) {
  if (!row.speedup) return {};
  if (row.baseline) return {"baseline", Ink::dim};
  const Change change = change_of(*row.speedup);
  if (change == Change::none) return {"no difference"};
  const double value = row.speedup->value;
  return {fmt::format("{:.{}f}x {}", value, value < 0.1 ? 3 : 2, plus_minus(*row.speedup)),
          change == Change::faster ? Ink::green : Ink::red};
}

Cell marks(const Row& row) {
  Cell cell{"", Ink::yellow};
  for (const Flag flag : row.flags) cell.text += kMarks.at(static_cast<size_t>(flag)).letter;
  return cell;
}

std::vector<Figure> time_figures(Rows rows) {
  const auto figure = [](const char* title, auto cell) { return Figure{{title, true}, cell}; };
  const bool paired = std::ranges::any_of(rows, [](const Row& row) { return row.speedup && !row.baseline; });
  return {
      figure("cycles", [](const Row& row) { return number(row.cycles, "{:.2f}"); }),
      figure("ns", [](const Row& row) { return number(row.latency_ns, "{:.1f}"); }),
      figure("predicted", [](const Row& row) { return number(row.predicted_cycles, "{:.2f}"); }),
      figure("B/cycle", [](const Row& row) { return number(row.bytes_per_cycle, "{:.1f}"); }),
      figure("model sectors", [](const Row& row) { return number(row.predicted_sectors, "{:.3g}"); }),
      figure("µs",
             [](const Row& row) {
               return row.time_us && !row.cycles ? four_digits(row.time_us->value) : Cell{};
             }),
      figure("",
             [](const Row& row) {
               return Cell{row.time_us && !row.cycles ? plus_minus(*row.time_us) : "", Ink::dim};
             }),
      figure("GB/s", [](const Row& row) { return four_digits(row.gb_per_s); }),
      figure("of pins", [](const Row& row) { return number(row.percent_of_pin, "{:.0f}%"); }),
      figure("TFLOP/s", [](const Row& row) { return four_digits(row.tflop_per_s); }),
      figure("overlap", [](const Row& row) { return number(row.overlap_percent, "{:.0f}%"); }),
      figure("speedup", [=](const Row& row) { return paired ? speedup(row) : Cell{}; }),
  };
}

std::vector<Figure> resource_figures() {
  const auto unless_zero = [](const std::optional<uint64_t>& bytes) {
    return bytes > 0U ? number(bytes) : Cell{};
  };
  return {
      {{"regs", true}, [](const Row& row) { return number(row.resources.registers); }},
      {{"shared", true}, [=](const Row& row) { return unless_zero(row.resources.shared_bytes); }},
      {{"local", true}, [=](const Row& row) { return unless_zero(row.resources.local_bytes); }},
      {{"occ", true},
       [](const Row& row) {
         return Cell{row.resources.occupancy && !row.cycles
                         ? fmt::format("{:.0f}%", 100 * *row.resources.occupancy)
                         : ""};
       }},
  };
}

// Each count with how it compares to the baseline's, where a trace has nothing else to compare.
std::vector<Figure> traffic_figures(Rows rows) {
  std::map<Params, const Row*> baselines;
  for (const Row& row : rows) {
    if (row.baseline && !row.time_us) baselines[row.params] = &row;
  }
  const auto count = [&](const char* title, std::optional<uint64_t> Traffic::* field) {
    const bool used = std::ranges::any_of(rows, [&](const Row& row) { return row.traffic.*field > 0U; });
    return Figure{
        {title, true}, [=](const Row& row) {
          if (!used || !(row.traffic.*field)) return Cell{};
          const uint64_t mine = *(row.traffic.*field);
          const auto baseline = baselines.find(row.params);
          const uint64_t base =
              baseline == baselines.end() ? 0 : (baseline->second->traffic.*field).value_or(0);
          const bool differs = base > 0 && mine > 0 && mine != base;
          return Cell{fmt::format(
              "{}{}{}",
              differs ? fmt::format("({:.2f}x) ", static_cast<double>(mine) / static_cast<double>(base)) : "",
              row.estimated ? "~" : "", mine)};
        }};
  };
  const auto megabytes = [](const std::optional<uint64_t>& bytes) {
    return bytes ? four_digits(static_cast<double>(*bytes) / 1e6) : Cell{};
  };
  return {
      count("global ld", &Traffic::global_load_sectors),
      count("global st", &Traffic::global_store_sectors),
      count("local", &Traffic::local_sectors),
      count("shared ld", &Traffic::shared_load_wavefronts),
      count("shared st", &Traffic::shared_store_wavefronts),
      {{"L1 hit", true}, [](const Row& row) { return number(row.traffic.l1_hit_percent, "{:.0f}%"); }},
      count("from L2", &Traffic::l2_read_sectors),
      {{"DRAM rd", true}, [=](const Row& row) { return megabytes(row.traffic.dram_read_bytes); }},
      {{"DRAM wr", true}, [=](const Row& row) { return megabytes(row.traffic.dram_write_bytes); }},
  };
}

// A table whose lines begin with the parameters that vary, and the variant.
class KeyedTable {
 public:
  explicit KeyedTable(Rows rows) {
    const Params constant = constant_params(rows);
    for (const auto& [name, value] : rows.front().params) {
      if (!constant.contains(name)) names_.push_back(name);
    }
    for (const std::string& name : names_) table.columns.push_back({name});
    table.point_columns = names_.size();
    table.columns.push_back({"variant"});
  }

  Table::Line& add_line(const Row& row) {
    Table::Line& line = table.lines.emplace_back();
    for (const std::string& name : names_) line.cells.push_back({row.params.at(name), Ink::cyan});
    line.cells.push_back({row.variant});
    return line;
  }

  Table table;

 private:
  std::vector<std::string> names_;
};

bool is_counted(const Row& row) { return row.traffic.global_load_sectors.has_value(); }

Table figure_table(Rows rows, std::vector<Figure> figures, bool with_failures, bool of_counts) {
  // A wrong row keeps its counts, where its launch could finish.
  const auto is_shown = [&](const Row& row) { return row.has_figures() || (of_counts && is_counted(row)); };
  std::erase_if(figures, [&](const Figure& figure) {
    return std::ranges::all_of(
        rows, [&](const Row& row) { return !is_shown(row) || figure.cell(row).text.empty(); });
  });
  if (figures.empty())
    figures.push_back({{"status"}, [](const Row& row) { return Cell{name_of(row.status)}; }});

  KeyedTable keyed(rows);
  for (const Figure& figure : figures) keyed.table.columns.push_back(figure.column);
  for (const Row& row : rows) {
    if (is_shown(row)) {
      Table::Line& line = keyed.add_line(row);
      for (const Figure& figure : figures) line.cells.push_back(figure.cell(row));
    }
    if (!row.has_figures() && with_failures) {
      keyed.add_line(row).remark = {name_of(row.status) + ": " + row.note,
                                    row.is_failure() ? Ink::red : Ink::dim};
    }
  }
  return keyed.table;
}

// Unless every line is wanted, those that cost more than they need to, the worst few of each row.
Table line_table(Rows rows, bool every_line) {
  constexpr size_t kLinesShown = 3;
  KeyedTable keyed(rows);
  for (const char* title : {"line", "access"}) keyed.table.columns.push_back({title});
  for (const char* title : {"requests", "actual", "ideal"}) keyed.table.columns.push_back({title, true});
  for (const Row& row : rows) {
    size_t shown = 0;
    for (const LineTraffic& line : row.traffic.lines) {
      const bool costly = line.actual > line.ideal;
      if (!every_line && (!costly || shown++ >= kLinesShown)) continue;
      std::vector<Cell>& cells = keyed.add_line(row).cells;
      cells.insert(cells.end(),
                   {{fmt::format("{}:{}", line.file.substr(line.file.rfind('/') + 1), line.line)},
                    {line.space + " " + line.op},
                    {fmt::to_string(line.requests)},
                    {fmt::to_string(line.actual), costly ? Ink::red : Ink::plain},
                    {fmt::to_string(line.ideal)}});
      if (line.text.empty()) continue;
      keyed.table.lines.push_back({.remark = {std::string(trim(line.text)), Ink::dim}});
    }
  }
  return keyed.table;
}

bool is_timed(const Row& row) { return row.time_us.has_value(); }

std::vector<Table> tables_of_like_rows(Rows rows) {
  std::vector<Table> tables;
  const bool counts = std::ranges::any_of(rows, is_counted);
  if (!counts || std::ranges::any_of(rows, is_timed)) {
    std::vector<Figure> figures = time_figures(rows);
    // These are the same in every row of a measured request.
    if (!rows.front().predicted_cycles) std::ranges::copy(resource_figures(), std::back_inserter(figures));
    figures.push_back({{""}, marks});
    tables.push_back(figure_table(rows, figures, true, false));
  }
  if (counts) {
    std::vector<Figure> figures = traffic_figures(rows);
    if (tables.empty()) figures.push_back({{""}, marks});
    tables.push_back(figure_table(rows, figures, tables.empty(), true));
  }
  if (Table lines = line_table(rows, false); !lines.lines.empty()) tables.push_back(std::move(lines));
  tables.front().caption = format_params(constant_params(rows));
  return tables;
}

// Splits rows wherever their parameters' names change.
std::vector<Rows> by_parameter_names(Rows rows) {
  std::vector<Rows> runs;
  while (!rows.empty()) {
    const auto unlike = std::ranges::find_if(rows, [&](const Row& row) {
      return !std::ranges::equal(std::views::keys(row.params), std::views::keys(rows.front().params));
    });
    runs.emplace_back(rows.begin(), unlike);
    rows = {unlike, rows.end()};
  }
  return runs;
}

}  // namespace

Params constant_params(Rows rows) {
  Params constant = rows.front().params;
  std::erase_if(constant, [&](const auto& pair) {
    return std::ranges::any_of(rows,
                               [&](const Row& row) { return row.params.at(pair.first) != pair.second; });
  });
  return constant;
}

std::vector<Table> tables_of(Rows rows) {
  std::vector<Table> tables;
  for (const Rows like : by_parameter_names(rows))
    std::ranges::move(tables_of_like_rows(like), std::back_inserter(tables));
  return tables;
}

std::vector<Table> source_tables_of(Rows rows) {
  std::vector<Table> tables;
  for (const Rows like : by_parameter_names(rows)) {
    Table table = line_table(like, true);
    table.caption = format_params(constant_params(like));
    if (!table.lines.empty()) tables.push_back(std::move(table));
  }
  return tables;
}

std::vector<std::string> legend_of(Rows rows) {
  std::vector<std::string> legend;
  if (std::ranges::any_of(rows, is_timed)) {
    legend.emplace_back(
        "µs is the median launch and ± its 95% interval; GB/s counts useful bytes read and written.");
  }
  if (std::ranges::any_of(rows, is_counted)) {
    legend.emplace_back(
        "Counts are per launch: 32-byte sectors for global, local and L2, wavefronts for shared.");
  }
  if (std::ranges::any_of(rows, [](const Row& row) { return row.traffic.dram_read_bytes.has_value(); })) {
    legend.emplace_back(
        "DRAM rd and wr are MB in one launch; writes that are still in L2 at its end are not counted.");
  }
  if (std::ranges::any_of(rows, &Row::estimated)) {
    legend.emplace_back("~ is estimated from a sample of the blocks; --blocks all runs every one.");
  }
  for (size_t i = 0; i < kMarks.size(); ++i) {
    const auto flag = static_cast<Flag>(i);
    if (std::ranges::any_of(rows, [&](const Row& row) { return row.has(flag); })) {
      legend.push_back(fmt::format("{} {}: {}", kMarks[i].letter, name_of(flag), kMarks[i].meaning));
    }
  }
  return legend;
}

}  // namespace gpumem::report

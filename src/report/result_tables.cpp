#include "report/result_tables.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <map>
#include <ranges>

#include "report/keyed_table.hpp"
#include "report/line_table.hpp"
#include "util/text.hpp"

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

std::string formatted(double value, const Unit& unit) {
  value *= unit.scale;
  if (!unit.format.empty()) return fmt::format(fmt::runtime(unit.format), value);
  return fmt::format("{:.{}f}", value, value < 10 ? 3 : value < 100 ? 2 : value < 1000 ? 1 : 0);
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

Cell plain_cell(const Row& row, const Metric& metric) {
  const std::optional<Estimate> figure = row.estimate(metric);
  // A launch that counts its own cycles is only the means of measuring one request.
  const bool is_beside_the_point =
      row.figures["cycles"] && (metric.column == "time_us" || metric.column == "occupancy");
  if (!figure || is_beside_the_point || (metric.group == Metric::Group::resources && figure->value == 0))
    return {};
  return {formatted(figure->value, metric.unit)};
}

// A count, with how it compares to the baseline's where a trace has nothing else to compare.
Figure count_figure(Rows rows, const Metric& metric) {
  std::map<Params, double> of_baselines;
  for (const Row& row : rows) {
    if (row.baseline && !row.time_us) of_baselines[row.params] = row.figures[metric].value_or(0);
  }
  const bool used = std::ranges::any_of(rows, [&](const Row& row) { return row.figures[metric] > 0; });
  return {{std::string(metric.title), true}, [=, &metric](const Row& row) {
            if (!used || !row.figures[metric]) return Cell{};
            const double mine = *row.figures[metric];
            const double base = of_baselines.contains(row.params) ? of_baselines.at(row.params) : 0;
            const std::string count = (row.estimated ? "~" : "") + formatted(mine, metric.unit);
            const bool differs = base > 0 && mine > 0 && mine != base;
            if (!differs) return Cell{count};
            if (mine < base / 100) return Cell{"(<0.01x) " + count};
            return Cell{fmt::format("({:.2f}x) {}", mine / base, count)};
          }};
}

void add_figures(std::vector<Figure>& figures, Metric::Group group, Rows rows) {
  const bool paired = std::ranges::any_of(rows, [](const Row& row) { return row.speedup && !row.baseline; });
  for (const Metric& metric : metrics_in(group)) {
    const Table::Column column{std::string(metric.title), true};
    if (metric.kind == Metric::Kind::speedup) {
      if (paired) figures.push_back({column, speedup});
    } else if (group == Metric::Group::traffic && metric.unit.is_whole && metric.unit.scale == 1) {
      figures.push_back(count_figure(rows, metric));
    } else {
      figures.push_back({column, [&metric](const Row& row) { return plain_cell(row, metric); }});
      if (!metric.has_interval()) continue;
      figures.push_back({{"", true}, [&metric](const Row& row) {
                           const bool is_shown = !plain_cell(row, metric).text.empty();
                           return Cell{is_shown ? plus_minus(*row.estimate(metric)) : "", Ink::dim};
                         }});
    }
  }
}

bool is_counted(const Row& row) { return row.figures["global_load_sectors"].has_value(); }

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

// "2. block_sums<128>"
std::string step_label(const Row& row, size_t step) {
  return fmt::format("{}. {}", step + 1, row.steps.at(step).name);
}

// Each step's resources and counts, for the rows that have several.
Table step_table(Rows rows) {
  std::vector<Row> steps;
  std::vector<Cell> labels;
  for (const Row& row : rows) {
    for (size_t i = 0; i < row.steps.size() && (row.has_figures() || is_counted(row)); ++i) {
      const StepRow& step = row.steps[i];
      steps.push_back({.variant = row.variant,
                       .params = row.params,
                       .figures = step.figures,
                       .estimated = row.estimated});
      labels.push_back(step.timed ? Cell{step_label(row, i)}
                                  : Cell{step_label(row, i) + " (untimed)", Ink::dim});
    }
  }
  if (steps.empty()) return {};
  std::vector<Figure> figures{{{"step"}, [&](const Row& step) { return labels[&step - steps.data()]; }}};
  add_figures(figures,
              std::ranges::any_of(steps, is_counted) ? Metric::Group::traffic : Metric::Group::resources,
              steps);
  return figure_table(steps, figures, false, false);
}

bool is_timed(const Row& row) { return row.time_us.has_value(); }

std::vector<Table> tables_of_like_rows(Rows rows) {
  std::vector<Table> tables;
  const bool counts = std::ranges::any_of(rows, is_counted);
  if (!counts || std::ranges::any_of(rows, is_timed)) {
    std::vector<Figure> figures;
    add_figures(figures, Metric::Group::timing, rows);
    // These are the same in every row of a measured request.
    if (!rows.front().figures["predicted_cycles"]) add_figures(figures, Metric::Group::resources, rows);
    figures.push_back({{""}, marks});
    tables.push_back(figure_table(rows, figures, true, false));
  }
  if (counts) {
    std::vector<Figure> figures;
    add_figures(figures, Metric::Group::traffic, rows);
    if (tables.empty()) {
      figures.push_back(
          {{"regs", true}, [](const Row& row) { return plain_cell(row, *MetricId("registers")); }});
      figures.push_back({{""}, marks});
    }
    tables.push_back(figure_table(rows, figures, tables.empty(), true));
  }
  for (const Table& table : {step_table(rows), line_table(rows, false)}) {
    if (!table.lines.empty()) tables.push_back(table);
  }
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

std::vector<Table> tables_of(Rows rows) {
  std::vector<Table> tables;
  for (const Rows like : by_parameter_names(rows))
    tables.append_range(tables_of_like_rows(like) | std::views::as_rvalue);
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
        "Counts are per launch: wavefronts for shared memory, cp.async and wgmma, and otherwise 32-byte "
        "sectors.");
  }
  const auto has = [&](MetricId metric) {
    return std::ranges::any_of(rows, [&](const Row& row) { return row.figures[metric] > 0; });
  };
  if (has("atomic_contention"))
    legend.emplace_back(
        "on one line: the atomics' sectors that go to the busiest 128 bytes, and so wait for each other.");
  if (has("constant_replays"))
    legend.emplace_back(
        "const replays: a constant load takes one for each word that its lanes read beyond the first "
        "address.");
  if (std::ranges::any_of(rows, [](const Row& row) { return row.figures["dram_read_bytes"].has_value(); })) {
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

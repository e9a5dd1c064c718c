#include "compare/reader.hpp"

#include <fmt/format.h>
#include <iconv.h>
#include <nlohmann/json.hpp>

#include <cmath>
#include <map>

#include "compare/cells.hpp"
#include "compare/numbers.hpp"
#include "util/error.hpp"
#include "util/files.hpp"
#include "results/result_json.hpp"
#include "util/text.hpp"

namespace gpumem::compare {
namespace {

// A spreadsheet's "Unicode text", and what PowerShell's > writes.
std::string from_utf16(std::string bytes) {
  std::string text(2 * bytes.size(), '\0');
  char* in = bytes.data();
  char* out = text.data();
  size_t in_left = bytes.size();
  size_t out_left = text.size();
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  iconv(converter, &in, &in_left, &out, &out_left);
  iconv_close(converter);
  if (in_left > 0) throw InputError("it starts as UTF-16 text, but does not go on so");
  text.resize(text.size() - out_left);
  return text;
}

// A card's rows must agree on how they were taken. A blank cell agrees with anything.
void note_conditions(Card& card, const Cells& cells) {
  const auto note = [&](std::string& known, Column column) {
    if (cells[column] == known || cells[column].empty()) return;
    const std::string name = name_in(cells[column]);
    if (known.empty()) known = name;
    if (lowercase(known) == lowercase(name)) return;
    throw InputError(
        fmt::format("{} is '{}', but '{}' in the same card's other rows; keep each run in its own file",
                    kColumns[column.index], name, known));
  };
  note(card.device, "device");
  note(card.cache, "cache");
  note(card.method, "method");
  card.complete &= truth_of(cells, "complete", true);
}

OutputSummaries outputs_in(std::string_view cell) try {
  constexpr int kDeepest = 8;
  const auto within_depth = [](int depth, Json::parse_event_t /*event*/, const Json& /*value*/) {
    return depth <= kDeepest;
  };
  const Json outputs = cell.empty() ? Json() : Json::parse(cell, within_depth);
  return outputs.is_null() ? OutputSummaries() : outputs.get<OutputSummaries>();
} catch (const Json::exception&) {
  throw InputError(fmt::format("outputs is '{:.40}', which is no summary that gpumem wrote", cell));
}

class CardReader {
 public:
  CardReader(std::string path, const Metric* metric, char decimal_mark)
      : numbers(decimal_mark), path_(std::move(path)), metric_(metric) {}

  NumberReader numbers;
  std::vector<Card> cards;

  void take_row(const Cells& cells) {
    try {
      check_format(cells);
      Card& card = card_of(cells);
      note_conditions(card, cells);
      note_seed(card, cells);
      card.rows.push_back(record_of(cells));
      for (const Figure& figure : card.rows.back().figures) card.metrics.set(figure.metric - kMetrics.data());
    } catch (const InputError& error) {
      throw InputError(fmt::format("line {}: {}", cells.line, error.what()));
    }
  }

  void take_run(const Cells& cells) {
    check_format(cells);
    for (Card& card : cards) {
      note_conditions(card, cells);
      note_seed(card, cells);
      if (card.host.empty()) card.host = name_in(cells["host"]);
    }
  }

 private:
  void check_format(const Cells& cells) {
    if (const auto format = number(cells, Column("format").index)) check_result_format(*format);
  }

  // A spreadsheet may write it as 1,000 or 1.00.
  void note_seed(Card& card, const Cells& cells) {
    const std::optional<double> seed = number(cells, Column("seed").index);
    if (!seed) return;
    const std::string text = fmt::format("{:.15g}", *seed);
    if (!card.seed.empty() && card.seed != text)
      throw InputError(
          fmt::format("seed is {}, but {} in the same card's other rows; keep each run in its own file", text,
                      card.seed));
    card.seed = text;
  }

  Card& card_of(const Cells& cells) {
    if (cards.empty() || cells["host"] != cards[current_].host || cells["gpu"] != cards[current_].gpu) {
      Card card{.file = path_, .host = name_in(cells["host"]), .gpu = name_in(cells["gpu"])};
      current_ = indices_.try_emplace(lowercase(card.name()), cards.size()).first->second;
      if (current_ == cards.size()) cards.push_back(std::move(card));
    }
    return cards[current_];
  }

  Record record_of(const Cells& cells) {
    const auto has = [flags = lowercase(cells["flags"])](Flag flag) {
      return flags.find(name_of(flag)) != std::string::npos;
    };
    Record record{.suite = name_in(cells["suite"]),
                  .variant = name_in(cells["variant"]),
                  .params = sorted_params(cells["params"]),
                  .status = status_in(cells["status"]),
                  .estimated = truth_of(cells, "estimated", false),
                  .sampled = has(Flag::sampled) || truth_of(cells, "estimated", false),
                  .disturbed = has(Flag::disturbed),
                  .throttled = has(Flag::throttled),
                  .failed_gate = !truth_of(cells, "gate_passed", true),
                  .line = cells.line};
    if (record.suite.empty() || record.variant.empty()) throw InputError("a row needs a suite and a variant");
    key_.assign(record.suite).append(1, '\n').append(record.variant).append(1, '\n').append(record.params);
    record.key.text = lowercase(key_);
    record.key.hash = std::hash<std::string>()(record.key.text);
    if (record.status != Status::ok || record.failed_gate) record.note = name_in(cells["note"]);
    if (!has_figures(record.status)) return record;

    if (record.throttled) record.sm_clock_mhz = number(cells, Column("sm_clock_mhz").index);
    record.outputs = outputs_in(cells["outputs"]);
    record.figures.reserve(3);  // as a timed row has
    for (size_t i = 0; i < kMetrics.size(); ++i) {
      const Metric* metric = &kMetrics[i];
      const bool wanted = (metric_ == nullptr && metric->gate_rank != Metric::kNever) || metric == metric_ || metric == kTime;
      if (wanted && !cells.text[i].empty())
        record.figures.push_back(
            {metric, estimate_of(*number(cells, i), *metric, cells, record.find(kTime))});
    }
    return record;
  }

  Estimate estimate_of(double value, const Metric& metric, const Cells& cells, const Estimate* time) {
    const std::string_view text = cells.text[&metric - kMetrics.data()];
    const auto interval = [&](Column low, Column high) {
      return Estimate{value, number(cells, low.index).value_or(value),
                      number(cells, high.index).value_or(value)};
    };
    if (value == 0 && &metric == kTime) throw InputError("time_us is 0, and no launch takes no time");
    if (metric.kind == Metric::Kind::count &&
        (value != std::floor(value) || text.find_first_of("eE") != std::string_view::npos))
      throw InputError(fmt::format("{} is '{}', but a count needs all its digits", metric.column, text));
    if (metric.kind == Metric::Kind::rate && time != nullptr)
      return {value, value * time->value / time->high, value * time->value / time->low};
    if (&metric == kTime) return interval("time_low_us", "time_high_us");
    if (metric.kind == Metric::Kind::speedup) return interval("speedup_low", "speedup_high");
    return {value, value, value};
  }

  std::optional<double> number(const Cells& cells, size_t column) {
    const std::string_view text = cells.text[column];
    if (text.empty()) return std::nullopt;
    const std::optional<double> value = numbers.read(text, cells.line);
    if (value >= 0) return value;
    throw InputError(fmt::format("{} is '{:.40}', which is {}", kColumns[column], text,
                                 value ? "negative" : "not a number"));
  }

  std::string path_;
  const Metric* metric_;
  std::map<std::string, size_t> indices_;
  size_t current_ = 0;
  std::string key_;  // kept for its capacity
};

// Only now, when the decimal mark is settled, can numbers be held against each other.
void check_intervals(const Card& card) {
  for (const Record& row : card.rows) {
    for (const auto& [metric, estimate] : row.figures) {
      if (metric->kind == Metric::Kind::rate ||
          (estimate.low <= estimate.value && estimate.value <= estimate.high))
        continue;
      throw InputError(fmt::format("line {}: {} is {}, outside its own interval of {} to {}", row.line,
                                   metric->column, estimate.value, estimate.low, estimate.high));
    }
  }
}

void sort_rows(Card& card) {
  // Sorting the rows themselves would move each of them many times.
  std::vector<std::pair<size_t, Record*>> order;
  order.reserve(card.rows.size());
  for (Record& row : card.rows) order.emplace_back(row.key.hash, &row);
  std::ranges::sort(order, [](const auto& a, const auto& b) {
    return a.first != b.first ? a < b : std::tie(a.second->key, a.second) < std::tie(b.second->key, b.second);
  });
  std::vector<Record> sorted;
  sorted.reserve(order.size());
  for (const auto& [hash, row] : order) {
    if (!sorted.empty() && sorted.back().key == row->key) {
      throw InputError(fmt::format("line {}: duplicate key: '{}' is also on line {}", row->line, row->name(),
                                   sorted.back().line));
    }
    sorted.push_back(std::move(*row));
  }
  card.rows = std::move(sorted);
}

std::vector<Card> cards_in(std::string_view text, const std::string& path, const Metric* metric) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  if (trim(text).empty()) throw InputError("the file is empty");
  const bool is_json = trim(text).starts_with('{');
  const auto read_with = [&](char decimal_mark) {
    CardReader reader(path, metric, decimal_mark);
    const TakeCells take_row = [&](const Cells& cells) { reader.take_row(cells); };
    is_json ? scan_json(text, take_row, [&](const Cells& cells) { reader.take_run(cells); })
            : scan_csv(text, take_row);
    return reader;
  };

  const char usual_mark = !is_json && csv_separator(text) == ';' ? ',' : '.';
  CardReader reader = read_with(usual_mark);
  if (const char mark = reader.numbers.decimal_mark(); mark != usual_mark) reader = read_with(mark);
  if (reader.cards.empty()) throw InputError("it holds no result rows");
  std::ranges::for_each(reader.cards, check_intervals);
  std::ranges::for_each(reader.cards, sort_rows);
  return std::move(reader.cards);
}

}  // namespace

std::vector<Card> read_cards(const std::string& path, const Metric* metric) {
  std::string text = read_file(path, kLargestResultFile);
  return located(path, [&] {
    if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) text = from_utf16(std::move(text));
    return cards_in(text, path, metric);
  });
}

}  // namespace gpumem::compare

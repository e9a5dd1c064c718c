#pragma once

#include <string>
#include <vector>

#include "util/statistics.hpp"
#include "util/style.hpp"
#include "util/unicode.hpp"

namespace gpumem::report {

constexpr size_t kPageWidth = 100;

struct Cell {
  std::string text;
  Ink ink = Ink::plain;
};

// Cells, before any format has laid them out.
struct Table {
  struct Column {
    std::string title;
    bool numeric = false;
  };
  struct Line {
    std::vector<Cell> cells;
    Cell remark;  // takes the place of the cells that are missing; with no cells, a quotation under the last
                  // line
  };

  std::string caption;
  std::vector<Column> columns;
  std::vector<Line> lines;

  // The first columns say which point a line belongs to. Their cells are repeated on every line.
  size_t point_columns = 0;
};

// "±0.2%"
std::string plus_minus(const Estimate& estimate);

// Where the point columns do not fit the page, each point gets a heading in their place.
std::string to_text(const Table& table, const Style& style);

std::string to_markdown(const Table& table);

// Users' text, so that Markdown shows it as it is.
std::string escape_markdown(const std::string& text);

}  // namespace gpumem::report

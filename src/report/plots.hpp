#pragma once

// What is drawn of a run. It follows from the rows' parameters and figures, so no suite needs code here.

#include <span>
#include <string>
#include <variant>
#include <vector>

#include "results/result.hpp"

namespace gpumem::report {

struct Bar {
  std::string label;
  double value = 0;
  std::string text;  // the value as it is shown
  bool is_baseline = false;
};

struct Series {
  struct Point {
    double x = 0, y = 0;
    std::string x_text;
  };
  std::string name;
  std::vector<Point> measured, predicted;  // each by rising x
};

struct Sweep {
  std::string x_title;
  std::vector<Series> series;
};

struct Plot {
  std::string title;
  std::string caption;     // what holds throughout
  bool predicted = false;  // nothing in it was measured on a card
  std::variant<std::vector<Bar>, Sweep> marks;
  std::string source;  // the card, where no page around the plot names it
};

// Of one suite's rows. Those that sweep a number or a size over three values or more give lines; each other
// point gives bars.
std::vector<Plot> plots_of(std::span<const Row> rows);

}  // namespace gpumem::report

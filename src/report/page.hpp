#pragma once

#include <functional>
#include <string>
#include <vector>

#include "report/table.hpp"

namespace gpumem::report {

// How one format writes each part of a page. All that they are given is text, never markup.
struct Page {
  std::function<std::string(const std::string&)> title;
  std::function<std::string(const std::string& name, const std::string& about)> heading;
  std::function<std::string(const Table&)> table;
  std::function<std::string(const std::string&, Ink)> paragraph;
  std::function<std::string(const std::vector<std::string>&)> small_print;
};

Page text_page(const Style& style);
Page markdown_page();

// The parts that are not empty, with a blank line between them.
std::string stack(std::vector<std::string> parts);

}  // namespace gpumem::report

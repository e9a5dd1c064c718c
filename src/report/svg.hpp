#pragma once

#include <span>
#include <string>
#include <string_view>

#include "report/plots.hpp"

namespace gpumem::report {

// For a page that has kPalette and plot_style() among its styles.
std::string inline_svg(const Plot& plot);
std::string_view plot_style();

// A file that needs nothing else. Each plot has a background of its own, so it reads on any page.
std::string svg_document(std::span<const Plot> plots);

}  // namespace gpumem::report

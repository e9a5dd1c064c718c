#pragma once

#include <string>
#include <string_view>

namespace gpumem {

// The values are ANSI's codes.
enum class Ink {
  plain = 0,
  bold = 1,
  dim = 2,
  red = 31,
  green = 32,
  yellow = 33,
  blue = 34,
  magenta = 35,
  cyan = 36
};

struct Style {
  bool colour = false;

  std::string operator()(Ink ink, std::string_view text) const {
    if (!colour || ink == Ink::plain || text.empty()) return std::string(text);
    return "\x1b[" + std::to_string(static_cast<int>(ink)) + "m" + std::string(text) + "\x1b[0m";
  }
};

}  // namespace gpumem

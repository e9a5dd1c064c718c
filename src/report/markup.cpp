#include "report/markup.hpp"

#include "util/text.hpp"
#include "util/unicode.hpp"

namespace gpumem::report {

// One stray byte would make a whole SVG file unreadable.
std::string escape_markup(std::string_view text) {
  std::string escaped;
  for (const char c : valid_utf8(printable(text))) {
    switch (c) {
      case '&': escaped += "&amp;"; break;
      case '<': escaped += "&lt;"; break;
      case '>': escaped += "&gt;"; break;
      case '"': escaped += "&quot;"; break;
      default: escaped += c;
    }
  }
  return escaped;
}

}  // namespace gpumem::report

#include "report/markup.hpp"

#include <nlohmann/json.hpp>

#include "util/text.hpp"

namespace gpumem::report {
namespace {

// One stray byte makes a whole SVG file unreadable. It becomes U+FFFD, as it does in saved JSON.
std::string valid_utf8(const std::string& text) {
  using nlohmann::json;
  return json::parse(json(text).dump(-1, ' ', false, json::error_handler_t::replace));
}

}  // namespace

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

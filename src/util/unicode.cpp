#include "util/unicode.hpp"

#include <iconv.h>
#include <nlohmann/json.hpp>

#include <format>

#include "util/error.hpp"

namespace gpumem {

using Json = nlohmann::ordered_json;

std::string decoded(std::string bytes) {
  if (bytes.starts_with("\xEF\xBB\xBF")) return bytes.substr(3);
  if (!bytes.starts_with("\xFF\xFE") && !bytes.starts_with("\xFE\xFF")) return bytes;
  std::string text(2 * bytes.size(), '\0');
  char *in = bytes.data(), *out = text.data();
  size_t in_left = bytes.size(), out_left = text.size();
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  iconv(converter, &in, &in_left, &out, &out_left);
  iconv_close(converter);
  if (in_left > 0) throw InputError("it starts as UTF-16 text, but does not go on so");
  text.resize(text.size() - out_left);
  return text;
}

std::string json_line(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

std::string valid_utf8(const std::string& text) { return Json::parse(json_line(text)); }

// Unlike fmt, std::format takes a letter and its accents for one. It pads by columns, and no text has more
// columns than bytes.
size_t width_of(std::string_view text) {
  return 2 * text.size() - std::formatted_size("{:{}}", text, text.size());
}

}  // namespace gpumem

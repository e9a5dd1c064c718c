#include "report/json_text.hpp"

#include <nlohmann/json.hpp>

#include "util/lists.hpp"
#include "util/text.hpp"
#include "util/unicode.hpp"

namespace gpumem::report {

std::string json_text(const Json& object) {
  std::vector<std::string> members;
  for (const auto& [key, value] : object.items()) {
    std::vector<std::string> elements;
    if (value.is_array()) elements = each_of(value, json_line);
    members.push_back(
        "  \"" + key +
        "\": " + (elements.empty() ? json_line(value) : "[\n    " + join(elements, ",\n    ") + "\n  ]"));
  }
  return "{\n" + join(members, ",\n") + "\n}\n";
}

}  // namespace gpumem::report

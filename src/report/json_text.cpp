#include "report/json_text.hpp"

#include <nlohmann/json.hpp>

#include "util/text.hpp"

namespace gpumem::report {
namespace {

std::string dump(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

}  // namespace

std::string json_text(const Json& object) {
  std::vector<std::string> members;
  for (const auto& [key, value] : object.items()) {
    std::vector<std::string> elements;
    if (value.is_array()) std::ranges::transform(value, std::back_inserter(elements), dump);
    members.push_back("  \"" + key + "\": " +
                      (elements.empty() ? dump(value) : "[\n    " + join(elements, ",\n    ") + "\n  ]"));
  }
  return "{\n" + join(members, ",\n") + "\n}\n";
}

}  // namespace gpumem::report

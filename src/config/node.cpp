#include "config/node.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <cmath>
#include <set>

#include "util/error.hpp"
#include "util/files.hpp"
#include "util/text.hpp"
#include "util/unicode.hpp"
#include "util/units.hpp"

namespace gpumem {
namespace {

constexpr uint64_t kLargestConfig = kMiB;
constexpr int kDeepest = 32;
constexpr int kMostKeysAndObjects = 20'000;

// Watches the parser, which by itself would let a repeated key silently replace the first.
class ParseGuard {
  using Event = nlohmann::ordered_json::parse_event_t;

 public:
  bool operator()(int depth, Event event, const nlohmann::ordered_json& value) {
    if (depth > kDeepest) throw InputError(fmt::format("nested more than {} deep", kDeepest));
    if ((event == Event::key || event == Event::object_start) && ++seen_ > kMostKeysAndObjects) {
      throw InputError(fmt::format("more than {} keys and objects; split the file", kMostKeysAndObjects));
    }
    if (event == Event::object_start) open_objects_.emplace_back();
    if (event == Event::object_end) open_objects_.pop_back();
    if (event == Event::key && !open_objects_.back().insert(value.get<std::string>()).second) {
      throw InputError(
          fmt::format("the key {} stands twice in one object; to sweep, give it a list", value.dump()));
    }
    return true;
  }

 private:
  int seen_ = 0;
  std::vector<std::set<std::string>> open_objects_;
};

}  // namespace

struct ConfigNode::Document {
  std::filesystem::path file;
  std::string text;
  Json root;
};

ConfigNode ConfigNode::read(const std::filesystem::path& file) {
  const std::string bytes = read_file(file, kLargestConfig);
  const auto document = located(file.string(), [&] {
    try {
      std::string text = decoded(bytes);
      Json root = Json::parse(text, ParseGuard(), true, true);
      return std::make_shared<const Document>(Document{file, std::move(text), std::move(root)});
    } catch (const Json::exception& error) {
      const std::string_view message = error.what();
      throw InputError(
          fmt::format("{}\nA config is JSON in UTF-8, with straight double quotes and no comma before "
                      "a closing bracket. Comments (// and /* */) are allowed.",
                      message.substr(message.find("] ") + 2, 300)));
    }
  });
  return {document, document->root, ""};
}

std::string ConfigNode::where() const {
  return document_->file.string() + (path_.empty() ? "" : ": " + path_);
}

void ConfigNode::fail(const std::string& message) const { throw InputError(where() + ": " + message); }

void ConfigNode::expect(bool right_type, const std::string& wanted) const {
  if (right_type) return;
  fail(fmt::format("expected {}, found {}", wanted,
                   value_->is_array()    ? "a list"
                   : value_->is_object() ? "an object"
                                         : value_->dump().substr(0, 80)));
}

bool ConfigNode::is_object() const { return value_->is_object(); }
bool ConfigNode::is_list() const { return value_->is_array(); }
bool ConfigNode::is_text() const { return value_->is_string(); }

std::string ConfigNode::text() const {
  expect(is_text(), "a string in double quotes");
  auto text = value_->get<std::string>();
  if (text.contains('\0')) fail("a string cannot hold \\u0000");
  return text;
}

bool ConfigNode::boolean() const {
  expect(value_->is_boolean(), "true or false");
  return value_->get<bool>();
}

double ConfigNode::number() const {
  expect(value_->is_number(), "a number without quotes");
  return value_->get<double>();
}

std::string ConfigNode::literal() const {
  expect(value_->is_number() || value_->is_boolean(), "a string or a number");
  return value_->dump();
}

std::string ConfigNode::spelling() const {
  if (is_text()) return text();
  // 1e6 and 64.0 are whole numbers too, as far as a double holds them exactly.
  const bool whole =
      value_->is_number_float() && std::abs(number()) < 0x1p53 && std::trunc(number()) == number();
  return whole ? std::to_string(static_cast<int64_t>(number())) : literal();
}

// The parser keeps 2.0 and 2e0 alike, so only the text tells them apart.
bool ConfigNode::is_real() const {
  return value_->is_number_float() && (spelling() == literal() || document_->text.contains(literal()));
}

size_t ConfigNode::choice(const std::string& kind, const std::vector<std::string>& words) const {
  const auto chosen = std::ranges::find(words, lowercase(trim(text())));
  if (chosen == words.end()) fail(unknown_name(kind, text(), words));
  return chosen - words.begin();
}

ConfigNode ConfigNode::member(const std::string& key, const Json& value) const {
  return {document_, value, path_.empty() ? key : path_ + "." + key};
}

std::vector<std::pair<std::string, ConfigNode>> ConfigNode::members() const {
  expect(is_object(), "an object {...}");
  std::vector<std::pair<std::string, ConfigNode>> members;
  for (const auto& [key, value] : value_->items()) members.emplace_back(key, member(key, value));
  return members;
}

std::optional<ConfigNode> ConfigNode::find(const std::string& key) const {
  expect(is_object(), "an object {...}");
  const auto found = value_->find(key);
  return found == value_->end() ? std::nullopt : std::optional(member(key, *found));
}

ConfigNode ConfigNode::at(const std::string& key) const {
  std::optional<ConfigNode> found = find(key);
  if (!found) fail(fmt::format("add the key \"{}\"", key));
  return *found;
}

void ConfigNode::allow_keys(const std::vector<std::string>& known) const {
  for (const auto& [key, value] : members()) {
    if (!std::ranges::contains(known, key)) fail(unknown_name("key", key, known));
  }
}

std::vector<ConfigNode> ConfigNode::list() const {
  if (!value_->is_array()) return {*this};
  std::vector<ConfigNode> elements;
  for (const Json& element : *value_) {
    elements.push_back({document_, element, fmt::format("{}[{}]", path_, elements.size())});
  }
  return elements;
}

std::vector<ConfigNode> ConfigNode::filled_list() const {
  std::vector<ConfigNode> elements = list();
  if (elements.empty()) fail("the list is empty; give it at least one entry");
  return elements;
}

std::filesystem::path ConfigNode::file_path() const { return document_->file.parent_path() / text(); }

}  // namespace gpumem

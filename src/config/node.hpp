#pragma once

#include <nlohmann/json_fwd.hpp>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace gpumem {

// A value of a config file that knows where it stands, so that every complaint names the file and JSON path.
class ConfigNode {
 public:
  // JSON with comments. Throws InputError for bad syntax, a repeated key, or a file past the limits.
  static ConfigNode read(const std::filesystem::path& file);

  // "my.json: benchmarks[0].params.shape"
  std::string where() const;
  [[noreturn]] void fail(const std::string& message) const;

  bool is_object() const;
  bool is_list() const;
  bool is_text() const;
  bool is_real() const;  // 0.5 or 2.0, but not 2 or 1e6

  // These insist on the type.
  std::string text() const;
  bool boolean() const;
  double number() const;
  std::string spelling() const;  // of a string, a number or a boolean
  std::string literal() const;   // of a number or a boolean: 2.0 stays 2.0
  size_t choice(const std::string& kind,
                const std::vector<std::string>& words) const;  // in either letter case
  std::vector<std::pair<std::string, ConfigNode>> members() const;
  std::optional<ConfigNode> find(const std::string& key) const;
  ConfigNode at(const std::string& key) const;
  void allow_keys(const std::vector<std::string>& known) const;

  // Anything but a list counts as a list of one.
  std::vector<ConfigNode> list() const;
  std::vector<ConfigNode> filled_list() const;

  // Relative to the config's folder.
  std::filesystem::path file_path() const;

 private:
  struct Document;
  using Json = nlohmann::ordered_json;

  ConfigNode(std::shared_ptr<const Document> document, const Json& value, std::string path)
      : document_(std::move(document)), value_(&value), path_(std::move(path)) {}

  void expect(bool right_type, const std::string& wanted) const;
  ConfigNode member(const std::string& key, const Json& value) const;

  std::shared_ptr<const Document> document_;
  const Json* value_;
  std::string path_;
};

}  // namespace gpumem

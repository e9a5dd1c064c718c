#include "config/own/buffers.hpp"

#include <fmt/format.h>

#include "experiment/dtype.hpp"
#include "util/error.hpp"
#include "util/files.hpp"
#include "util/text.hpp"
#include "util/units.hpp"

namespace gpumem::own {
namespace {

constexpr uint64_t kLargestDataFile = 4 * kGiB;

Role read_role(const ConfigNode& node) {
  const std::string name = lowercase(trim(node.text()));
  if (name == "in") return Role::in;
  if (name == "out") return Role::out;
  if (name == "inout") return Role::inout;
  if (name == "scratch") return Role::scratch;
  node.fail(unknown_name("role", node.text(), {"in", "out", "inout", "scratch"}));
}

FileBytes read_data(const ConfigNode& node, const Buffer& buffer, const Point& point, FileCache& files) {
  const std::string path = node.file_path();
  FileBytes& bytes = files[path];
  if (!bytes)
    bytes = located(node.where(),
                    [&] { return std::make_shared<std::string>(read_file(path, kLargestDataFile)); });
  if (bytes->size() != buffer.bytes()) {
    point.fail(
        node,
        fmt::format(
            "'{}' has {} bytes, but {} elements of {} take {}; the file must hold raw elements and no header",
            path, bytes->size(), buffer.count, name_of(buffer.type), buffer.bytes()));
  }
  return bytes;
}

ConfigNode file_in(const ConfigNode& node) { return node.is_object() ? node.at("file") : node; }

Pattern read_range(const ConfigNode& node, DType type, const Point& point) {
  const std::string text = node.text();
  const size_t dots = text.find("..");
  const int64_t low = point.integer(node, text.substr(0, dots));
  const int64_t high = point.integer(node, text.substr(dots + 2));
  if (low > high) point.fail(node, fmt::format("the range {}..{} is empty", low, high));
  if (!holds(type, low) || !holds(type, high) || (low == INT64_MIN && high == INT64_MAX)) {
    point.fail(node, fmt::format("{} cannot hold the range {}..{}", name_of(type), low, high));
  }
  return {.kind = Pattern::Kind::integers,
          .low = low,
          .span = static_cast<uint64_t>(high) - static_cast<uint64_t>(low) + 1};
}

void read_init(const ConfigNode& node, Buffer& buffer, const Point& point, FileCache& files) {
  if (buffer.role == Role::out)
    node.fail("an out buffer starts poisoned; for a starting value, make its role inout");
  if (node.is_object()) {
    node.allow_keys({"file"});
    buffer.contents = read_data(node.at("file"), buffer, point, files);
  } else if (node.is_text() && node.text().find("..") != std::string::npos &&
             node.text().find("../") == std::string::npos) {
    buffer.pattern = read_range(node, buffer.type, point);
  } else if (node.is_text() && lowercase(node.text()) == "zero") {
    buffer.pattern.kind = Pattern::Kind::byte;
  } else if (!node.is_text() || lowercase(node.text()) != "random") {
    node.fail(
        R"(write "random", "zero", a range such as "0..n-1" (both ends included), or {"file": "PATH"})");
  }
}

}  // namespace

Buffer read_buffer(const std::string& name, const ConfigNode& node, const Point& point, FileCache& files) {
  node.allow_keys({"dtype", "count", "role", "init", "expected"});
  const ConfigNode dtype = node.at("dtype");
  const std::string type_name = point.text(dtype);
  Buffer buffer{name, located(dtype.where(), [&] { return parse_dtype(type_name); })};
  buffer.count = point.integer(node.at("count"), 1, kLargestSize / size_of(buffer.type));
  buffer.role = read_role(node.at("role"));
  if (const auto init = node.find("init")) read_init(*init, buffer, point, files);
  if (const auto expected = node.find("expected")) {
    if (!buffer.is_output()) expected->fail("only an out or inout buffer can have expected contents");
    buffer.expected = read_data(file_in(*expected), buffer, point, files);
  }
  return buffer;
}

std::vector<std::string> data_files_of(const ConfigNode& buffer) {
  std::vector<std::string> paths;
  if (const auto init = buffer.find("init"); init && init->is_object() && init->find("file"))
    paths.push_back(init->at("file").file_path());
  if (const auto expected = buffer.find("expected")) paths.push_back(file_in(*expected).file_path());
  return paths;
}

}  // namespace gpumem::own

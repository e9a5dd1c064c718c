#include "core/files.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>
#include <random>

#include "core/error.hpp"
#include "core/units.hpp"

namespace gpumem {
namespace {

namespace fs = std::filesystem;

using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

[[noreturn]] void fail(std::string_view verb, const fs::path& path, int error = errno) {
  throw InputError(fmt::format("cannot {} '{}': {}", verb, path.string(), std::strerror(error)));
}

bool put(std::FILE* file, std::string_view contents) {
  return file != nullptr && std::fwrite(contents.data(), 1, contents.size(), file) == contents.size() &&
         std::fflush(file) == 0;
}

// A pipe or a device is written in place: renaming over it would destroy it.
bool is_stream(const fs::path& path) {
  std::error_code unknown;
  return fs::is_other(path, unknown);
}

// A file beside the target that takes its place on commit(), and is removed otherwise.
class Draft {
 public:
  explicit Draft(const std::string& path) : shown_(path) {
    std::error_code error;
    target_ = fs::weakly_canonical(path, error);  // a link keeps pointing at the results
    if (error) fail("write", path, error.value());
    if (path.empty()) fail("write", path, ENOENT);
    if (fs::is_directory(target_, error) || path.ends_with('/')) fail("write", path, EISDIR);
    if (access(target_.c_str(), W_OK) != 0 && errno != ENOENT) fail("write", path);
    draft_ = target_.parent_path() / fmt::format(".gpumem-{:x}.tmp", std::random_device()());
    file_.reset(std::fopen(draft_.c_str(), "wbx"));
    if (!file_) fail("write", path);
  }
  ~Draft() { std::remove(draft_.c_str()); }

  void commit(std::string_view contents) {
    std::error_code absent;
    const fs::perms permissions = fs::status(target_, absent).permissions();
    if (!absent) fs::permissions(draft_, permissions, absent);
    if (!put(file_.get(), contents) || fsync(fileno(file_.get())) != 0 ||
        std::rename(draft_.c_str(), target_.c_str()) != 0) {
      fail("write", shown_);
    }
  }

 private:
  fs::path shown_, target_, draft_;
  File file_{nullptr, std::fclose};
};

}  // namespace

std::string read_file(const fs::path& path, uint64_t limit) {
  const File file(std::fopen(path.c_str(), "rb"), std::fclose);
  if (!file) fail("read", path);
  std::string contents;
  std::error_code unknown;
  if (const uint64_t size = fs::file_size(path, unknown); size <= limit) contents.reserve(size);
  std::array<char, 1 << 16> block;
  while (const size_t count = std::fread(block.data(), 1, block.size(), file.get())) {
    contents.append(block.data(), count);
    if (contents.size() > limit) {
      throw InputError(
          fmt::format("'{}' is larger than the limit of {}", path.string(), describe_bytes(limit)));
    }
  }
  if (std::ferror(file.get()) != 0) fail("read", path);
  return contents;
}

void check_writable(const std::string& path) {
  if (path != "-" && !is_stream(path)) const Draft trial(path);
}

void write_output(const std::string& path, std::string_view contents) {
  if (path == "-") {
    if (!put(stdout, contents)) fail("write", "standard output");
  } else if (is_stream(path)) {
    if (!put(File(std::fopen(path.c_str(), "wb"), std::fclose).get(), contents)) fail("write", path);
  } else {
    Draft(path).commit(contents);
  }
}

}  // namespace gpumem

#include "util/files.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>
#include <random>

#include "util/error.hpp"
#include "util/units.hpp"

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

// However it is spelt: /dev/stdout may be a log that the shell opened, and is not ours to replace.
std::FILE* standard_stream(const std::string& path) {
  std::error_code unknown;
  if (path == "-" || fs::equivalent(path, "/dev/stdout", unknown)) return stdout;
  return fs::equivalent(path, "/dev/stderr", unknown) ? stderr : nullptr;
}

// A link keeps pointing at the results, even if there are none yet.
fs::path target_of(const fs::path& path) {
  constexpr int kMostLinks = 40;
  fs::path target = path;
  for (int links = 0; links < kMostLinks; ++links) {
    std::error_code no_link;
    const fs::path next = fs::read_symlink(target, no_link);
    if (no_link) return target;
    target = target.parent_path() / next;
  }
  fail("write", path, ELOOP);
}

// A file beside the target that takes its place on commit(), and is removed otherwise.
class Draft {
 public:
  explicit Draft(const std::string& path) : shown_(path), target_(target_of(path)) {
    std::error_code error;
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
  const auto within_limit = [&](uint64_t bytes) {
    if (bytes <= limit) return bytes;
    throw InputError(
        fmt::format("'{}' is larger than the limit of {}", path.string(), describe_bytes(limit)));
  };
  std::string contents;
  std::error_code unsized;  // as a pipe is
  if (const uint64_t size = fs::file_size(path, unsized); !unsized) contents.reserve(within_limit(size));
  std::array<char, 1 << 16> block;
  while (const size_t count = std::fread(block.data(), 1, block.size(), file.get())) {
    within_limit(contents.size() + count);
    contents.append(block.data(), count);
  }
  if (std::ferror(file.get()) != 0) fail("read", path);
  return contents;
}

void check_writable(const std::string& path) {
  if (standard_stream(path) == nullptr && !is_stream(path)) const Draft trial(path);
}

void write_output(const std::string& path, std::string_view contents) {
  if (std::FILE* stream = standard_stream(path)) {
    // A reader such as `head` has seen enough, which changes no verdict.
    if (!put(stream, contents) && errno != EPIPE) fail("write", path == "-" ? "standard output" : path);
  } else if (is_stream(path)) {
    if (!put(File(std::fopen(path.c_str(), "wb"), std::fclose).get(), contents)) fail("write", path);
  } else {
    Draft(path).commit(contents);
  }
}

void write_diagnostic(std::string_view text) { put(stderr, text); }

}  // namespace gpumem

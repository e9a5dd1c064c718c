#include "compile/cache.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <sys/stat.h>

#include <algorithm>
#include <map>

#include "compile/process.hpp"
#include "compile/unit.hpp"
#include "util/error.hpp"
#include "util/files.hpp"
#include "util/text.hpp"
#include "util/units.hpp"

namespace gpumem {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(NvccOutput, cubin, ptx, log, initialised_variables, included_files)

namespace {

namespace fs = std::filesystem;

constexpr const char* kExtension = ".build";  // an entry of another layout must get another

struct Entry {
  std::string key;
  NvccOutput output;
  std::map<std::string, std::string> contents;  // the checksum of each file that was included
  std::map<std::string, bool> exists;  // for each other place where a header may have been looked for

  NLOHMANN_DEFINE_TYPE_INTRUSIVE(Entry, key, output, contents, exists)
};

std::string checksum_of(std::string_view bytes) {
  return fmt::format("{:016x}", std::hash<std::string_view>()(bytes));
}

bool is_file(const std::string& path) {
  std::error_code absent;
  return fs::is_regular_file(path, absent);
}

// A #line directive can name a file that does not exist.
std::string contents_of(const std::string& path) {
  return is_file(path) ? read_file(path, kLargestModule) : "";
}

bool has_changed_since(const std::string& path, CompileCache::Time time) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 &&
         std::chrono::seconds(status.st_ctim.tv_sec) + std::chrono::nanoseconds(status.st_ctim.tv_nsec) >=
             time.time_since_epoch();
}

// What follows each #include and __has_include, whether or not the preprocessor got to it.
std::vector<std::string> headers_named_in(std::string_view text) {
  constexpr std::string_view kWord = "include";
  std::vector<std::string> names;
  for (size_t at = 0; (at = text.find(kWord, at)) != std::string_view::npos;) {
    at = std::min(text.find_first_not_of(" \t(", at + kWord.size()), text.size());
    const size_t end = text.find_first_of("\">\n", at + 1);
    if (end != std::string_view::npos && text[end] != '\n' && (text[at] == '"' || text[at] == '<'))
      names.emplace_back(text.substr(at + 1, end - at - 1));
  }
  return names;
}

bool is_current(const Entry& entry) {
  return std::ranges::all_of(
             entry.contents,
             [](const auto& file) { return checksum_of(contents_of(file.first)) == file.second; }) &&
         std::ranges::all_of(entry.exists,
                             [](const auto& place) { return is_file(place.first) == place.second; });
}

}  // namespace

CompileCache CompileCache::of_user() {
  const std::string size = environment_variable("GPUMEM_CACHE_SIZE", "512MiB");
  fs::path root = environment_variable("XDG_CACHE_HOME");
  if (!root.is_absolute()) root = fs::path(environment_variable("HOME")) / ".cache";
  return {root.is_absolute() ? root / "gpumem" : "",
          size == "0" ? 0 : located("GPUMEM_CACHE_SIZE", [&] { return parse_bytes(size); })};
}

CompileCache::CompileCache(fs::path folder, uint64_t most_bytes)
    : folder_(most_bytes > 0 ? std::move(folder) : ""), most_bytes_(most_bytes) {}

std::string CompileCache::name_for(const std::string& key) { return checksum_of(key); }

std::optional<NvccOutput> CompileCache::find(const std::string& key) const try {
  if (folder_.empty()) return std::nullopt;
  const fs::path path = folder_ / (name_for(key) + kExtension);
  const std::string file = contents_of(path);
  const std::string_view body = std::string_view(file).substr(std::min(file.size(), checksum_of("").size()));
  if (!file.starts_with(checksum_of(body))) return std::nullopt;
  Entry entry = nlohmann::json::from_cbor(body);
  if (entry.key != key || !is_current(entry)) return std::nullopt;
  std::error_code read_only;
  fs::last_write_time(path, fs::file_time_type::clock::now(), read_only);
  return std::move(entry.output);
} catch (const std::exception&) {
  return std::nullopt;
}

bool CompileCache::store(const std::string& key, const NvccOutput& output,
                         const std::vector<std::string>& search_folders, Time started) const try {
  if (folder_.empty() || output.included_files.empty()) return false;
  Entry entry{key, output};
  for (const std::string& file : output.included_files) {
    const std::string text = contents_of(file);
    if (has_changed_since(file, started)) return false;
    entry.contents[file] = checksum_of(text);
    for (const std::string& name : headers_named_in(text)) {
      entry.exists[fs::path(file).parent_path() / name];
      for (const fs::path folder : search_folders) entry.exists[folder / name];
    }
  }
  for (auto& [path, exists] : entry.exists) {
    exists = is_file(path);
    if (exists && has_changed_since(path, started)) return false;
  }

  // It holds the user's code, and code that will be run.
  fs::create_directories(folder_.parent_path());
  mkdir(folder_.c_str(), 0700);
  std::string body;
  nlohmann::json::to_cbor(entry, body);
  write_output(folder_ / (name_for(key) + kExtension), checksum_of(body) + body);
  return true;
} catch (const std::exception&) {
  return false;
}

void CompileCache::trim() const {
  std::error_code gone;  // another run may be trimming too
  std::multimap<fs::file_time_type, fs::directory_entry, std::greater<>> newest_first;
  for (const fs::directory_entry& file : fs::directory_iterator(folder_, gone)) {
    const bool is_draft = file.path().filename().string().starts_with(".gpumem-");  // a killed run leaves one
    if (is_draft || file.path().extension() == kExtension)
      newest_first.emplace(file.last_write_time(gone), file);
  }
  uint64_t total = 0;
  for (const auto& [time, file] : newest_first) {
    const uint64_t bytes = file.file_size(gone);
    if (!gone && (total += bytes) > most_bytes_) fs::remove(file, gone);
  }
}

}  // namespace gpumem

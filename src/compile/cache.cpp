#include "compile/cache.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <sys/stat.h>

#include <algorithm>
#include <map>
#include <set>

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

constexpr const char* kExtension = ".unit";  // an entry of another layout must get another

struct Entry {
  std::string key;
  NvccOutput output;
  std::map<std::string, std::string> contents;  // the checksum of each file that was included
  std::map<std::string, int64_t>
      others;  // time_of() each other place where a header may have been looked for

  NLOHMANN_DEFINE_TYPE_INTRUSIVE(Entry, key, output, contents, others)
};

std::string checksum_of(std::string_view bytes) {
  return fmt::format("{:016x}", std::hash<std::string_view>()(bytes));
}

bool is_file(const std::string& path) {
  std::error_code absent;
  return fs::is_regular_file(path, absent);
}

std::string contents_of(const std::string& path) {
  return is_file(path) ? read_file(path, kLargestModule) : "";
}

// Zero if there is no such file. One that is there can matter unread: #pragma once skips a copy of a header.
int64_t time_of(const std::string& path) {
  return is_file(path) ? fs::last_write_time(path).time_since_epoch().count() : 0;
}

// True also if a link or a folder on the way to it was replaced. A new file in a folder sets both of the
// folder's times, and renaming the folder sets only one.
bool has_changed_since(const fs::path& path, CompileCache::Time time) {
  const auto since_epoch = [](timespec at) {
    return std::chrono::seconds(at.tv_sec) + std::chrono::nanoseconds(at.tv_nsec);
  };
  for (const auto read_status : {stat, lstat}) {
    struct stat status{};
    if (read_status(path.c_str(), &status) != 0) return true;
    const bool is_new_entry =
        S_ISDIR(status.st_mode) && since_epoch(status.st_ctim) == since_epoch(status.st_mtim);
    if (since_epoch(status.st_ctim) >= time.time_since_epoch() && !is_new_entry) return true;
  }
  return path.has_relative_path() && has_changed_since(path.parent_path(), time);
}

// Whatever stands in quotes or angle brackets in a directive, whether or not the preprocessor got to it. A
// macro may hand it to #include or __has_include.
std::vector<std::string> headers_named_in(std::string_view text) {
  std::vector<std::string> names;
  for (size_t at = 0; (at = text.find('#', at)) != std::string_view::npos;) {
    const size_t line_end = std::min(text.find('\n', at), text.size());
    std::string_view rest = text.substr(at, line_end - at);
    for (size_t open = 0; (open = rest.find_first_of("\"<")) != std::string_view::npos;) {
      const size_t close = rest.find(rest[open] == '<' ? '>' : '"', open + 1);
      if (close == std::string_view::npos) break;
      names.emplace_back(rest.substr(open + 1, close - open - 1));
      rest.remove_prefix(close + 1);
    }
    at = line_end;
  }
  return names;
}

std::set<std::string> other_places(const std::string& key, const NvccOutput& output,
                                   const std::vector<std::string>& search_folders) {
  std::set<std::string> places, names;
  for (std::string& name : headers_named_in(key)) names.insert(std::move(name));
  for (const std::string& file : output.included_files) {
    for (const std::string& name : headers_named_in(contents_of(file))) {
      places.insert(fs::path(file).parent_path() / name);
      names.insert(name);
    }
    for (const std::string& folder : search_folders) {
      if (file.starts_with(folder + "/")) names.insert(file.substr(folder.size() + 1));
    }
  }
  for (const fs::path folder : search_folders) {
    for (const std::string& name : names) places.insert(folder / name);
  }
  for (const std::string& file : output.included_files) places.erase(file);
  return places;
}

bool is_current(const Entry& entry) {
  return std::ranges::all_of(
             entry.contents,
             [](const auto& file) { return checksum_of(contents_of(file.first)) == file.second; }) &&
         std::ranges::all_of(entry.others,
                             [](const auto& place) { return time_of(place.first) == place.second; });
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
    entry.contents[file] = checksum_of(contents_of(file));
    if (has_changed_since(file, started)) return false;
  }
  for (const std::string& place : other_places(key, output, search_folders)) {
    entry.others[place] = time_of(place);
    if (entry.others[place] != 0 && has_changed_since(place, started)) return false;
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
    if (gone) continue;
    total += bytes;
    if (total > most_bytes_) fs::remove(file, gone);
  }
}

}  // namespace gpumem

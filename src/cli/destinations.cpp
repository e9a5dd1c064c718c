#include "cli/destinations.hpp"

#include <fmt/format.h>

#include <map>
#include <set>

#include "util/error.hpp"
#include "util/files.hpp"
#include "util/text.hpp"

namespace gpumem::cli {
namespace {

namespace fs = std::filesystem;

std::string place_of(const std::string& path) {
  std::error_code unresolved;
  return path == "-" ? path : fs::weakly_canonical(fs::absolute(path, unresolved), unresolved).string();
}

// Where a folder can be made, so can all that is below it.
void check_creatable(fs::path path) {
  std::error_code unknown;
  while (path.has_parent_path() && !fs::exists(path.parent_path(), unknown)) path = path.parent_path();
  try {
    check_writable(path);
  } catch (const InputError&) {
    if (!fs::is_directory(path, unknown)) throw;  // else another node has just made it
  }
}

// Which headers a source includes is known only where it is compiled, and a run may leave some out.
bool is_source_code(const fs::path& path) {
  static const std::set<std::string> kExtensions{".cu",  ".cuh", ".ptx", ".h", ".hpp", ".hh",
                                                 ".hxx", ".inl", ".inc", ".c", ".cc",  ".cpp"};
  std::error_code absent;
  return kExtensions.contains(lowercase(path.extension().string())) && fs::is_regular_file(path, absent);
}

}  // namespace

void check_destinations(const std::vector<Destination>& destinations,
                        const std::vector<std::string>& inputs) {
  if (destinations.empty()) return;
  std::map<std::string, std::string> taken;
  for (const std::string& input : inputs) taken[place_of(input)] = "an input";
  for (const Destination& destination : destinations) {
    const std::string& path = destination.path;
    located(destination.option,
            [&] { destination.makes_folders ? check_creatable(path) : check_writable(path); });
    if (is_source_code(path)) taken.try_emplace(place_of(path), "a source file");
    const auto [holder, is_free] = taken.try_emplace(place_of(path), "given to " + destination.option);
    if (!is_free && path != "/dev/null") {
      throw InputError(fmt::format("{}: '{}' is already {}; choose another path", destination.option, path,
                                   holder->second));
    }
  }
}

void deliver(const std::vector<Destination>& destinations, const std::function<std::string()>& table) {
  // Files come first: a pager on stdout may keep the process waiting.
  std::vector<std::string> failures;
  const std::function<std::string()>* on_stdout = &table;
  for (const Destination& destination : destinations) {
    if (destination.path == "-") {
      on_stdout = &destination.render;
      continue;
    }
    std::error_code shown_by_write;
    if (destination.makes_folders)
      fs::create_directories(fs::path(destination.path).parent_path(), shown_by_write);
    try {
      write_output(destination.path, destination.render());
    } catch (const InputError& error) {
      failures.emplace_back(error.what());
    }
  }
  write_output("-", (*on_stdout)());
  if (!failures.empty()) throw InputError(join(failures, "\n"));
}

}  // namespace gpumem::cli

#include "cli/outputs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "core/files.hpp"
#include "core/text.hpp"
#include "report/results.hpp"

namespace gpumem::cli {

Outputs::Outputs()
    : formats_{{"--json", "Write JSON, with raw samples; - is stdout", report::to_json},
               {"--csv", "Write CSV", report::to_csv},
               {"--markdown", "Write Markdown", report::to_markdown}} {}

std::vector<Option> Outputs::options() {
  std::vector<Option> options;
  options.reserve(formats_.size());
  for (Format& format : formats_) options.push_back({format.option, "PATH", format.help, &format.path});
  return options;
}

void Outputs::check(const std::vector<std::string>& inputs) const {
  const auto place = [](const std::string& path) {
    std::error_code unresolved;
    return path == "-"
               ? path
               : std::filesystem::weakly_canonical(std::filesystem::absolute(path), unresolved).string();
  };
  std::map<std::string, std::string> taken;
  for (const std::string& input : inputs) taken[place(input)] = "an input";
  for (const Format& format : formats_) {
    if (!format.path) continue;
    located(format.option, [&] { check_writable(*format.path); });
    const auto [holder, is_free] = taken.try_emplace(place(*format.path), "given to " + format.option);
    if (!is_free && *format.path != "/dev/null") {
      throw InputError(fmt::format("{}: '{}' is already {}; choose another path", format.option, *format.path,
                                   holder->second));
    }
  }
}

void Outputs::write(const Results& results) const {
  // Files come first: a closed pipe on stdout ends the process.
  std::vector<std::string> failures;
  const Format* on_stdout = nullptr;
  for (const Format& format : formats_) {
    if (format.path == "-") on_stdout = &format;
    if (!format.path || format.path == "-") continue;
    try {
      write_output(*format.path, format.render(results));
    } catch (const InputError& error) {
      failures.emplace_back(error.what());
    }
  }
  write_output("-",
               on_stdout != nullptr ? on_stdout->render(results) : report::to_text(results, stdout_style()));
  if (!failures.empty()) throw InputError(join(failures, "\n"));
}

}  // namespace gpumem::cli

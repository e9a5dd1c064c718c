#include "cli/outputs.hpp"

#include <algorithm>
#include <cctype>

#include "report/results.hpp"
#include "util/text.hpp"

namespace gpumem::cli {
namespace {

// Names come from saved files too, and must stay one part of a path.
std::string path_part(std::string name) {
  std::ranges::replace_if(
      name, [](unsigned char c) { return std::isalnum(c) == 0 && c != '-' && c != '.'; }, '_');
  return name.empty() || name[0] == '.' ? "_" + name : name;
}

// A misspelt placeholder is refused, since every node would write to the same file.
std::string expand(std::string path, const std::string& host, const Device& device) {
  for (size_t open = path.find('{'); open != std::string::npos; open = path.find('{', open + 1)) {
    const size_t close = path.find('}', open);
    if (close == std::string::npos) break;
    const std::string name = path.substr(open, close - open + 1);
    if (name != "{host}" && name != "{gpu}")
      throw InputError(unknown_name("placeholder", name, {"{host}", "{gpu}"}));
    path.replace(open, name.size(),
                 path_part(name == "{host}"      ? host
                           : device.uuid.empty() ? device.name
                                                 : device.uuid));
  }
  return path;
}

}  // namespace

Outputs::Outputs(const std::vector<Format>& more)
    : formats_{{"--json", "Write JSON, with raw samples; - is stdout, and paths take {host} and {gpu}",
                report::to_json},
               {"--csv", "Write CSV", report::to_csv},
               {"--markdown", "Write Markdown", report::to_markdown},
               {"--html", "Write one self-contained page with plots", report::to_html}} {
  formats_.append_range(more);
}

std::vector<Option> Outputs::options() {
  std::vector<Option> options;
  options.reserve(formats_.size());
  for (Format& format : formats_) options.push_back({format.option, "PATH", format.help, &format.path});
  return options;
}

bool Outputs::takes_stdout() const {
  return std::ranges::contains(formats_, "-", [](const Format& format) { return format.path.value_or(""); });
}

void Outputs::check(const Results& results, const std::vector<std::string>& inputs) const {
  check_destinations(destinations(results, {}), inputs);
}

void Outputs::write(const Results& results, const std::set<std::string>& finished) const {
  deliver(destinations(results, finished), [&] { return report::to_text(results, stdout_style()); });
}

std::vector<Destination> Outputs::destinations(const Results& results,
                                               const std::set<std::string>& finished) const {
  std::vector<Destination> all;
  for (const Format& format : formats_) {
    if (!format.path) continue;
    const bool by_card = format.path->contains("{gpu}");
    for (const Device& device : std::span(results.devices).first(by_card ? results.devices.size() : 1)) {
      const auto render = [&, by_card, complete = results.complete || finished.contains(device.uuid)] {
        if (!by_card) return format.render(results);
        Results part = results.of_card(device);
        part.complete = complete;
        return format.render(part);
      };
      const std::string path =
          located(format.option, [&] { return expand(*format.path, results.host, device); });
      all.push_back({format.option, path, render, path != format.path});
    }
  }
  return all;
}

}  // namespace gpumem::cli

#include "report/result_captions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "util/text.hpp"
#include "util/units.hpp"

namespace gpumem::report {

// Each note once, with the variants that have it.
std::vector<std::string> notes_of(std::span<const Row> rows) {
  std::map<std::string, std::vector<std::string>> holders;
  for (const Row& row : rows) {
    if (!row.has_figures() || row.note.empty()) continue;
    bool is_cause = row.gate_passed == false;  // the first note of such a row
    for (const std::string& note : split(row.note, ';')) {
      const std::string name =
          std::exchange(is_cause, false)
              ? fmt::format("{} fails its gate at {}", row.variant, format_params(row.params))
              : row.variant + (row.status == Status::ok ? "" : " (unchecked)");
      if (!std::ranges::contains(holders[note], name)) holders[note].push_back(name);
    }
  }
  std::vector<std::string> notes;
  notes.reserve(holders.size());
  for (const auto& [note, names] : holders) notes.push_back(join(names, ", ") + ": " + note);
  return notes;
}

std::string identify(const Device& device, const Results& results) {
  if (results.cache.empty()) return fmt::format("Traced on the CPU as sm_{}", device.sm);
  return results.devices.size() > 1 ? fmt::format("Card {} ({}): {}", device.index, device.uuid, device.name)
                                    : device.name;
}

std::string describe(const Device& device, const Results& results) {
  if (results.cache.empty()) return identify(device, results) + ": counts, never times";
  const std::optional<double> pins = device.pin_gb_per_s();
  return fmt::format(
      "{}, {}{} of L2, {}CUDA {}, {} cache", identify(device, results),
      pins ? fmt::format("{:.0f} GB/s at the pins, ", *pins) : "", describe_bytes(device.l2_bytes),
      device.driver.empty() ? "" : "driver " + device.driver + ", ", device.toolkit, results.cache);
}

std::string tally(const Results& results) {
  std::map<Status, size_t> counts;
  for (const Row& row : results.rows) ++counts[row.status];
  std::vector<std::string> parts;
  parts.reserve(counts.size() + 1);
  for (const auto& [status, count] : counts) parts.push_back(fmt::format("{} {}", count, name_of(status)));
  if (const size_t gates = std::ranges::count(results.rows, std::optional(false), &Row::gate_passed)) {
    parts.push_back(counted(gates, "failed gate"));
  }
  return fmt::format("{}{}{}.{}", counted(results.rows.size(), "row"), parts.empty() ? "" : ": ",
                     join(parts, ", "), results.complete ? "" : " The run is incomplete.");
}

}  // namespace gpumem::report

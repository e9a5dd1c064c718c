#include "engine/run.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <ranges>

#include "engine/schedule.hpp"
#include "util/version.hpp"

namespace gpumem::engine {

Results start_results(const Settings& settings) {
  std::array<char, HOST_NAME_MAX + 1> host{};
  gethostname(host.data(), HOST_NAME_MAX);
  return {.version = std::string(version()),
          .started = fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr))),
          .host = host.data(),
          .method = settings.traced ? kTraceMethod : kTimingMethod,
          .cache = settings.traced ? "" : name_of(settings.cache),
          .seed = settings.seed};
}

std::string card_label(size_t index, size_t cards) {
  return cards > 1 ? fmt::format("card {}: ", index) : "";
}

Outcome run(const Planner& planner, std::vector<Assignment> cards, bool together) {
  const Config& config = planner.config();
  Outcome outcome{start_results(config.settings)};
  for (Assignment& card : cards) {
    card.job.settings = config.settings;
    card.job.plan = [&](const Device& device) { return planner.plan(device); };
  }
  std::vector<Measurements> measured = supervise_all(cards, together);

  Results& results = outcome.results;
  for (size_t i = 0; i < measured.size(); ++i) {
    auto& [device, rows, cut_short] = measured[i];
    if (cut_short.empty()) {
      outcome.finished.insert(device.uuid);
    } else {
      outcome.setbacks.push_back(card_label(i, cards.size()) + cut_short);
    }
    if (rows.empty()) continue;
    results.devices.push_back(device);
    results.summaries.append_range(summarise(config, rows));
    results.rows.append_range(rows | std::views::as_rvalue);
  }
  results.complete = outcome.setbacks.empty();
  return outcome;
}

}  // namespace gpumem::engine

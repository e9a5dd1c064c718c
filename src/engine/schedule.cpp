#include "engine/schedule.hpp"

#include <algorithm>
#include <cmath>

#include "util/statistics.hpp"
#include "util/units.hpp"

namespace gpumem {
namespace {

constexpr double kSampleUs = 1000;  // the events' own few microseconds are then a fraction of a percent
constexpr double kLongestRotationUs = 20'000;
constexpr uint64_t kMostLaunches = 512;  // building a graph takes longer than running it
constexpr double kBuildingUs = 2;  // counted with each launch, so that graphs of short kernels stay small
constexpr uint64_t kRotationInL2s = 4;
constexpr uint64_t kEvictingL2s = 2;  // the least that surely pushes a copy out before its next turn

constexpr size_t kUsualSamples = 10;  // from here on, one outlier at each end does not widen the interval
constexpr double kTight = 0.0025;
constexpr double kBudgetUsPerVariant = 40'000;

uint64_t launches_in(double duration_us, double launch_us) {
  return static_cast<uint64_t>(
      std::clamp(std::ceil(duration_us / (launch_us + kBuildingUs)), 1.0, double{kMostLaunches}));
}

}  // namespace

Schedule schedule_for(const Workload& workload, Cache cache, uint64_t l2_bytes, uint64_t most_copies) {
  const uint64_t wanted = launches_in(kSampleUs, workload.launch_us);
  const uint64_t limit = std::min(most_copies, launches_in(kLongestRotationUs, workload.launch_us));
  const bool cold = cache == Cache::cold && workload.most_touched_bytes > 0;
  const uint64_t usual_rotation =
      cold ? divide_up(kRotationInL2s * l2_bytes, workload.most_touched_bytes) : 1;
  const uint64_t evicting =
      cold ? divide_up(kEvictingL2s * l2_bytes, std::max<uint64_t>(workload.least_touched_bytes, 1)) : 1;

  if (workload.runs_alone) return {.flushes = cold};

  Schedule schedule;
  if (workload.spent_bytes == 0 && evicting <= limit) {
    // A whole rotation leads in, and whole rotations are timed, so that a copy's turn always comes after all
    // others.
    const uint64_t copies = std::clamp(usual_rotation, evicting, limit);
    schedule = {copies, workload.launch_us > kLongestRotationUs ? 0 : copies, round_up(wanted, copies)};
  } else {
    // No copy is used twice in a sample. Cold ones are flushed out of L2 before it; warm ones have just been
    // restored, and must all stay there.
    const uint64_t useful =
        cold ? std::max(usual_rotation, wanted) : std::min(l2_bytes / 2 / workload.spent_bytes, wanted);
    const uint64_t copies = std::clamp<uint64_t>(useful, 1, limit);
    const uint64_t untimed = (copies + 2) / 4;
    schedule = {copies, untimed, copies - untimed, !cold, cold};
  }
  if (workload.spends_variables) schedule.timed = 1;  // they are restored between launches, which takes time
  return schedule;
}

bool is_cache_resident(const Workload& workload, const Schedule& schedule, uint64_t l2_bytes) {
  const uint64_t copies = schedule.rotates_only_spent ? 1 : schedule.copies;
  return workload.most_touched_bytes > 0 && workload.most_touched_bytes * copies < kEvictingL2s * l2_bytes;
}

bool has_enough_samples(std::span<const std::vector<double>> samples, double spent_us) {
  const size_t taken = samples.front().size();
  if (taken < kFewestSamples) return false;
  if (spent_us >= kBudgetUsPerVariant * static_cast<double>(samples.size())) return true;
  return taken >= kUsualSamples && std::ranges::all_of(samples, [](const auto& times) {
           return median_of(times).uncertainty() <= kTight;
         });
}

}  // namespace gpumem

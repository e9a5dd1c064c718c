#include "engine/timer.hpp"

#include <gmock/gmock.h>

#include <set>

#include "engine/runner.hpp"
#include "support/scripted_executor.hpp"

namespace gpumem::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::Field;
using ::testing::IsEmpty;

class Timing : public ::testing::Test {
 protected:
  void script(const std::string& kernel, std::function<double(int)> launch_us) {
    executor.kernels[kernel] = {double_all, std::move(launch_us)};
  }
  void steady(const std::string& kernel, double us) {
    script(kernel, [us](int) { return us; });
  }

  std::vector<Row> run(const Experiment& experiment, Cache cache = Cache::cold) {
    return Runner(executor, {.cache = cache}, [](const auto&) {}, [](const auto&) {}).run(experiment);
  }

  ScriptedExecutor executor;
};

TEST_F(Timing, FiguresFollowFromTheTimes) {
  steady("base", 80);
  steady("fast", 20);
  steady("slow", 160);
  const std::vector<Row> rows = run(doubling_experiment({"base", "fast", "slow"}));
  EXPECT_DOUBLE_EQ(rows[1].time_us->value, 20);
  EXPECT_DOUBLE_EQ(*rows[1].figures["gb_per_s"], 0.4);
  EXPECT_DOUBLE_EQ(*rows[1].figures["percent_of_pin"], 0.04);
  EXPECT_DOUBLE_EQ(rows[0].speedup->value, 1);
  EXPECT_DOUBLE_EQ(rows[1].speedup->value, 4);
  EXPECT_EQ(change_of(*rows[1].speedup), Change::faster);
  EXPECT_EQ(change_of(*rows[2].speedup), Change::slower);
  EXPECT_EQ(rows[1].samples_us.size(), 10U);
  EXPECT_EQ(rows[1].figures["sm_clock_mhz"], 1500);
  EXPECT_THAT(rows[1].flags, IsEmpty());
}

TEST_F(Timing, SamplesAreInterleavedSoDriftIsNoDifference) {
  const auto drifting = [this](int) { return 100.0 + 0.05 * static_cast<double>(executor.sampled.size()); };
  script("a", drifting);
  script("b", drifting);
  EXPECT_EQ(change_of(*run(doubling_experiment({"a", "b"}))[1].speedup), Change::none);
  EXPECT_THAT(std::vector(executor.sampled.end() - 4, executor.sampled.end()),
              ElementsAre("a", "b", "a", "b"));
}

TEST_F(Timing, ASlowStartIsWarmedAway) {
  script("a", [](int sample) { return sample < 8 ? 150.0 : 100.0; });
  EXPECT_DOUBLE_EQ(run(doubling_experiment({"a"}))[0].time_us->high, 100);
}

TEST_F(Timing, NoiseIsSampledUntilTheBudgetEndsAndFlagged) {
  script("a", [](int sample) { return sample % 2 == 0 ? 100.0 : 130.0; });
  const Row row = run(doubling_experiment({"a"}), Cache::warm)[0];
  EXPECT_GT(row.samples_us.size(), 20U);
  EXPECT_LT(row.samples_us.size(), 50U);
  EXPECT_THAT(row.flags, Contains(Flag::noisy));
}

TEST_F(Timing, ShortAndThrottledLaunchesAreFlagged) {
  steady("a", 3);
  executor.scripted_clocks.throttled = true;
  EXPECT_THAT(run(doubling_experiment({"a"}))[0].flags, ElementsAre(Flag::launch_bound, Flag::throttled));
}

TEST_F(Timing, ABusyNeighbourIsFlaggedAndCostsTheSpeedupButAMomentsWaitDoesNot) {
  steady("a", 100);
  executor.waits = [](size_t samples) { return samples % 2 == 0; };
  const Row row = run(doubling_experiment({"a"}))[0];
  EXPECT_THAT(row.flags, ElementsAre(Flag::disturbed));
  EXPECT_TRUE(row.time_us && !row.speedup);
  executor.waits = [](size_t samples) { return samples % 10 == 0; };
  EXPECT_TRUE(run(doubling_experiment({"a"}))[0].speedup);
}

TEST_F(Timing, ColdLaunchesRotateThroughSeveralTimesL2OfTheSameData) {
  steady("a", 100);
  const Row row = run(doubling_experiment({"a"}))[0];
  EXPECT_EQ(row.figures["copies"], 9U);  // 4 x 16 KiB over 8000 bytes
  const auto& batch = executor.batches.back();
  EXPECT_EQ(batch.untimed, 9U);
  std::set<Address> inputs;
  for (size_t i = 0; i < batch.launches.size(); ++i) {
    inputs.insert(batch.launches[i][0].address);
    EXPECT_EQ(batch.launches[i][0].address, batch.launches[i % 9][0].address);
    EXPECT_EQ(executor.memory().read(batch.launches[i][0]), executor.memory().read(batch.launches[0][0]));
  }
  EXPECT_EQ(inputs.size(), 9U);
  EXPECT_EQ(batch.launches.size() % 9, 0U);
}

TEST_F(Timing, RotationFollowsTouchedBytes) {
  steady("a", 100);
  Experiment experiment = doubling_experiment({"a"});
  experiment.variants[0].touched_bytes = 1024;
  EXPECT_EQ(run(experiment)[0].figures["copies"], 64U);
}

TEST_F(Timing, AWarmSetThatFitsIsCacheResident) {
  steady("a", 100);
  EXPECT_THAT(run(doubling_experiment({"a"}), Cache::warm)[0].flags, ElementsAre(Flag::cache_resident));
  EXPECT_THAT(run(doubling_experiment({"a"}, 10'000), Cache::warm)[0].flags, IsEmpty());
}

TEST_F(Timing, AVariantThatStaysCachedIsNeitherRotatedNorFlagged) {
  steady("a", 100);
  Experiment experiment = doubling_experiment({"a"});
  experiment.variants[0].stays_cached = true;
  const Row row = run(experiment)[0];
  EXPECT_EQ(row.figures["copies"], 1U);
  EXPECT_THAT(row.flags, IsEmpty());
  EXPECT_TRUE(row.figures["gb_per_s"]);
  EXPECT_FALSE(row.figures["percent_of_pin"]);
}

TEST_F(Timing, CyclesAndNanosecondsComeFromTheirOwnReadingsAndSurviveAnInterruption) {
  Experiment experiment = doubling_experiment({"a"});
  const BufferId cycles = experiment.add({"cycles", DType::u64, 1, Role::scratch});
  const BufferId nanoseconds = experiment.add({"nanoseconds", DType::u64, 1, Role::scratch});
  experiment.variants[0].cycle_count = {.readings = cycles, .requests = 10, .nanoseconds = nanoseconds};
  executor.kernels["a"] = {[&, launches = 0](const Bindings& bindings) mutable {
    double_all(bindings);
    const uint64_t slowdown = ++launches % 3 == 0 ? 50 : 1;
    elements<uint64_t>(bindings[cycles.index])[0] = 400 * slowdown;
    elements<uint64_t>(bindings[nanoseconds.index])[0] = 250 * slowdown;
  }};
  const Row row = run(experiment)[0];
  EXPECT_EQ(row.figures["cycles"], 40);
  EXPECT_EQ(row.figures["latency_ns"], 25);
}

TEST_F(Timing, AnInPlaceKernelNeverMeetsItsOwnOutput) {
  Experiment experiment = doubling_experiment({"once"}, 100);
  experiment.buffers[1] = {"data", DType::u32, 100, Role::inout, {.kind = Pattern::Kind::byte}};
  int launches = 0;
  int stale = 0;
  executor.kernels["once"] = {[&](const Bindings& bindings) {
    ++launches;
    stale += static_cast<int>(elements<uint32_t>(bindings[1])[99]++);
  }};
  for (const Cache cache : {Cache::cold, Cache::warm})
    EXPECT_EQ(run(experiment, cache)[0].status, Status::ok);
  EXPECT_GT(launches, 100);
  EXPECT_EQ(stale, 0);
}

TEST_F(Timing, UntimedStepsRunOnceOnEveryCopy) {
  for (const Cache cache : {Cache::cold, Cache::warm}) {
    Experiment experiment = doubling_experiment({"plain", "staged"});
    experiment.is_own = true;
    const BufferId staged =
        experiment.add({"staged", DType::u32, 1000, Role::scratch, {.kind = Pattern::Kind::byte}});
    Work& work = experiment.variants[1].work;
    work.before = {Launch{.kernel = "add", .args = {staged, BufferId{0}}}};
    work.timed = {Launch{.kernel = "in_place", .args = {staged}}};
    work.after = {doubling_launch("copy_out", {1}, staged)};
    steady("plain", 100);
    executor.kernels["add"] = {[](const Bindings& at) {
      std::ranges::transform(elements<uint32_t>(at[0]), elements<uint32_t>(at[2]),
                             elements<uint32_t>(at[2]).begin(), std::plus());
    }};
    executor.kernels["in_place"] = {[](const Bindings& at) { double_all({at[2], at[2]}); },
                                    [](int) { return 50; }};
    executor.kernels["copy_out"] = {[](const Bindings& at) {
      std::ranges::copy(elements<uint32_t>(at[2]), elements<uint32_t>(at[1]).begin());
    }};

    const Row row = run(experiment, cache).at(1);
    EXPECT_EQ(row.status, Status::ok) << row.note;  // also of what the last sample left
    EXPECT_GT(row.figures["copies"], 1);
    EXPECT_EQ(row.speedup.value().value, 2);
    EXPECT_THAT(row.steps, ElementsAre(Field(&StepRow::timed, false), Field(&StepRow::timed, true),
                                       Field(&StepRow::timed, false)));
  }
}

TEST_F(Timing, WhereOneVariantMustRunAloneAllDo) {
  Experiment experiment = doubling_experiment({"plain", "in_variable"}, 100'000);
  steady("plain", 100);
  steady("in_variable", 100);
  experiment.variants[1].work.placements = {{.buffer = {0}}};
  for (const Row& row : run(experiment)) EXPECT_EQ(row.figures["launches"], 1) << row.variant;
  for (const auto& batch : executor.batches) EXPECT_EQ(batch.untimed, 0U);

  experiment.buffers[0].count = experiment.buffers[1].count = 1000;  // as a constant table is
  for (const Row& row : run(experiment)) EXPECT_GT(row.figures["launches"], 1) << row.variant;
}

TEST_F(Timing, EveryLaunchOfAQueueFindsItsCounterAtZero) {
  Experiment experiment = doubling_experiment({"queue"}, 100);
  const BufferId next = experiment.add({"next", DType::u32, 1, Role::scratch, {.kind = Pattern::Kind::byte}});
  std::get<Launch>(experiment.variants[0].work.timed[0]).args.emplace_back(next);
  experiment.is_own = true;
  int launches = 0;
  int idle = 0;
  executor.kernels["queue"] = {[&](const Bindings& bindings) {
    ++launches;
    if (elements<uint32_t>(bindings[next.index])[0]++ == 0) return double_all(bindings);
    ++idle;
  }};
  for (const Cache cache : {Cache::cold, Cache::warm})
    EXPECT_EQ(run(experiment, cache)[0].status, Status::ok);
  EXPECT_GT(launches, 100);
  EXPECT_EQ(idle, 0);
}

TEST_F(Timing, AKernelThatSpendsItsModulesVariablesIsTimedOneLaunchAtATime) {
  steady("a", 100);
  executor.kernels["a"].execution.changed_variables = true;
  const Row row = run(doubling_experiment({"a"}))[0];
  EXPECT_EQ(row.figures["launches"], 1U);
  EXPECT_LT(row.time_us->low, 100);  // the events' own cost is not known exactly
}

TEST_F(Timing, AKernelThatStopsWorkingWhileItIsTimedIsWrong) {
  Experiment experiment = doubling_experiment({"a", "tiring"});
  experiment.is_own = true;
  steady("a", 100);
  executor.kernels["tiring"] = {[launches = 0](const Bindings& bindings) mutable {
    if (++launches < 40) double_all(bindings);
  }};
  const Row row = run(experiment)[1];
  EXPECT_EQ(row.status, Status::wrong);
  EXPECT_THAT(row.note, ::testing::HasSubstr("it passed at first, but after a timed launch out[0]"));
  EXPECT_FALSE(row.time_us || row.speedup);
}

// Its input is far bigger than L2, but it may touch as little of that as of its output.
TEST_F(Timing, AColdSparseKernelFindsNothingThatItTouchedInL2) {
  Experiment experiment = doubling_experiment({"column"}, 256);
  experiment.is_own = true;
  experiment.buffers[0].count = 256 * 256;
  executor.kernels["column"] = {[](const Bindings& bindings) {
    for (size_t i = 0; i < 256; ++i)
      elements<uint32_t>(bindings[1])[i] = elements<uint32_t>(bindings[0])[256 * i];
  }};
  EXPECT_EQ(run(experiment)[0].figures["copies"], 32U);  // 2 x 16 KiB over its output's 1024 bytes
}

TEST(Schedule, WhereNoRotationIsSureToEvictL2IsFlushedAndNoCopyUsedTwice) {
  const Workload column{.launch_us = 4, .most_touched_bytes = 265 * kMiB, .least_touched_bytes = kMiB};
  const Schedule schedule = schedule_for(column, Cache::cold, 50 * kMiB, 7);
  EXPECT_TRUE(schedule.flushes);
  EXPECT_EQ(schedule.untimed + schedule.timed, 7U);
  EXPECT_EQ(schedule.copies, 7U);
}

TEST_F(Timing, ARateAboveThePinsIsFlaggedAndAnIntegratedGpuHasNoPinRate) {
  steady("a", 0.004);
  EXPECT_THAT(run(doubling_experiment({"a"}))[0].flags, Contains(Flag::above_pins));
  executor.card.integrated = true;
  const Row row = run(doubling_experiment({"a"}))[0];
  EXPECT_TRUE(row.figures["gb_per_s"]);
  EXPECT_FALSE(row.figures["percent_of_pin"]);
  EXPECT_FALSE(row.has(Flag::above_pins));
}

TEST_F(Timing, ASlowKernelGetsOneLaunchASample) {
  steady("a", 2e6);
  const Row row = run(doubling_experiment({"a"}))[0];
  EXPECT_EQ(executor.batches.back().launches.size(), 1U);
  EXPECT_EQ(row.samples_us.size(), kFewestSamples);
}

}  // namespace
}  // namespace gpumem::testing

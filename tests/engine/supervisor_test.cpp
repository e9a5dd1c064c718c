#include "engine/supervisor.hpp"

#include <gmock/gmock.h>
#include <unistd.h>

#include <csignal>

#include "engine/worker.hpp"
#include "support/errors.hpp"
#include "support/scripted_executor.hpp"

namespace gpumem::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

// Three points; the middle variant of the middle one runs `trouble`.
Job job_with(const std::function<void(const Bindings&)>& trouble) {
  return {.settings = {.timeout_seconds = 1},
          .open =
              [trouble](const Runner::Warn& warn) {
                warn("said by every worker");
                auto executor = std::make_unique<ScriptedExecutor>();
                executor->kernels = {{"a", {double_all}}, {"b", {double_all}}, {"trouble", {trouble}}};
                return executor;
              },
          .plan =
              [](const Device&) {
                return std::vector{doubling_experiment({"a"}, 10),
                                   doubling_experiment({"a", "trouble", "b"}, 20),
                                   doubling_experiment({"b"}, 30)};
              }};
}

void expect_only_trouble_fails(const Job& job, const std::string& note) {
  std::vector<std::string> warnings;
  const Measurements measured =
      supervise(job, {.warning = [&](const std::string& text) { warnings.push_back(text); }});
  std::vector<std::string> outcomes(measured.rows.size());
  std::ranges::transform(measured.rows, outcomes.begin(),
                         [](const Row& row) { return row.variant + " " + name_of(row.status); });
  ASSERT_THAT(outcomes, ElementsAre("a ok", "a ok", "trouble failed", "b ok", "b ok"));
  EXPECT_THAT(measured.rows[2].note, HasSubstr(note));
  EXPECT_FALSE(measured.rows[2].time_us);
  EXPECT_TRUE(measured.rows[3].speedup);
  EXPECT_EQ(measured.cut_short, "");
  EXPECT_EQ(measured.device.name, "Scripted");
  EXPECT_EQ(warnings.size(), 1U);
}

TEST(Supervisor, AFaultFailsItsOwnRowOnly) {
  expect_only_trouble_fails(job_with([](const auto&) { throw std::runtime_error("illegal address"); }),
                            "illegal address");
}

TEST(Supervisor, AFaultWhileTimingFailsItsOwnRowOnly) {
  const auto later = [launches = 0](const Bindings& bindings) mutable {
    if (++launches > 50) throw std::runtime_error("late fault");
    double_all(bindings);
  };
  expect_only_trouble_fails(job_with(later), "late fault");
}

TEST(Supervisor, ACrashFailsItsOwnRowOnly) {
  expect_only_trouble_fails(job_with([](const auto&) { std::raise(SIGKILL); }), "Killed");
}

TEST(Supervisor, AKernelThatNeverEndsFailsItsOwnRowOnly) {
  expect_only_trouble_fails(job_with([](const auto&) { pause(); }), "did not end within 1 s");
}

TEST(Supervisor, TheTimeoutIsForEachLaunch) {
  const auto slow_at_first = [launches = 0](const Bindings& bindings) mutable {
    if (++launches <= 2) sleep(2);
    double_all(bindings);
  };
  Job job = job_with(slow_at_first);
  job.settings.timeout_seconds = 3;
  EXPECT_EQ(supervise(job, {}).rows.at(2).status, Status::ok);
}

TEST(Supervisor, ALibraryCallThatNeverEndsFailsItsOwnRowOnly) {
  Job job = job_with([](const auto&) { pause(); });
  job.plan = [plan = job.plan](const Device& device) {
    std::vector<Experiment> experiments = plan(device);
    experiments[1].variants[1].work = LibraryCall();
    return experiments;
  };
  expect_only_trouble_fails(job, "did not end within 5 s");
}

TEST(Supervisor, AnInterruptKeepsTheRowsAlreadyMeasured) {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGUSR1}) {
    std::signal(signal, SIG_DFL);  // the tests may run under nohup
    const InterruptGuard guard;
    const auto interrupt = [signal](const auto&) {
      kill(getppid(), signal);
      pause();
    };
    const Measurements measured = supervise(job_with(interrupt), {});
    EXPECT_EQ(measured.cut_short, "interrupted");
    ASSERT_EQ(measured.rows.size(), 1U);
    EXPECT_TRUE(measured.rows[0].time_us);
  }
}

TEST(Supervisor, ErrorsBeforeAnyWorkKeepTheirKind) {
  Job job = job_with(double_all);
  job.plan = [](const Device&) -> std::vector<Experiment> { throw InputError("no such kernel"); };
  EXPECT_REJECTED(supervise(job, {}), "no such kernel");
  job.open = [](const auto&) -> std::unique_ptr<Executor> { throw NoGpuError("no card"); };
  EXPECT_THROW(supervise(job, {}), NoGpuError);
}

}  // namespace
}  // namespace gpumem::testing

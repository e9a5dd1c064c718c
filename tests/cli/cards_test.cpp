#include "engine/cards.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include <csignal>

#include "cli/benchmark_options.hpp"
#include "compile/compiler.hpp"
#include "results/result_file.hpp"
#include "support/program.hpp"
#include "support/scripted_executor.hpp"

namespace gpumem::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

// The parameter says whether the cards run together.
class SeveralCards : public ::testing::TestWithParam<bool> {
 protected:
  // `prepare` runs in the child, before the card is used.
  void add_card(const std::function<void(ScriptedExecutor&)>& prepare = [](auto&) {}) {
    const auto index = static_cast<int>(jobs.size());
    jobs.push_back({.open = [=](const Runner::Warn&) {
      auto executor = std::make_unique<ScriptedExecutor>();
      executor->card.index = index;
      executor->card.uuid = fmt::format("GPU-{}", index);
      executor->kernels = {{"first", {double_all}}, {"second", {double_all}}};
      prepare(*executor);
      return executor;
    }});
  }

  // One experiment runs the kernel `first`, and then another runs `second`.
  ExitStatus run(const std::string& json) {
    Config config;
    for (const std::string name : {"first", "second"}) {
      const auto build = [=](Experiment& experiment, const Target&) {
        (experiment = doubling_experiment({name})).suite = name;
      };
      config.benchmarks.push_back({std::make_shared<Suite>(
          Suite{.name = name, .variants = {{name}}, .build = build, .finding = [](auto) { return ""; }})});
    }
    cli::BenchmarkOptions options;
    *std::get<std::optional<std::string>*>(options.outputs.options().front().target) = scratch.path(json);
    return options.run(config, nominal_device(), cli::Cards{[&] { return jobs; }, GetParam()});
  }

  Results saved(const std::string& name) const { return parse_results(scratch.read(name)); }

  Scratch scratch;
  std::vector<Job> jobs;
};

TEST_P(SeveralCards, AllGetTheKernelsThatTheyCompileInOneFolder) {
  const Source source{.path = scratch.write("k.cu", "__global__ void k() {}"), .kernels = {"k"}};
  const Compiler compiler({source});
  for (int card = 0; card < 4; ++card) {
    add_card([&](ScriptedExecutor&) {
      const std::string error = compiler.compile({source}, 90).at(source)->error;
      if (!error.empty()) throw std::runtime_error(error);
    });
  }
  EXPECT_EQ(run("all.json"), ExitStatus::ok);
  EXPECT_EQ(saved("all.json").devices.size(), 4U);
}

TEST_P(SeveralCards, OneFileHoldsThemAllAndOutliersFindsTheSlowOne) {
  add_card();
  add_card([](ScriptedExecutor& card) { card.kernels["second"].launch_us = [](int) { return 115.0; }; });
  add_card();
  EXPECT_EQ(run("all.json"), ExitStatus::ok);
  EXPECT_EQ(saved("all.json").devices.size(), 3U);
  EXPECT_EQ(saved("all.json").rows.size(), 6U);

  const Outcome outliers = gpumem({"outliers", scratch.path("all.json")});
  EXPECT_EQ(outliers.status, 1);
  EXPECT_THAT(outliers.out, HasSubstr("GPU-1: it falls short in 1 row"));

  EXPECT_EQ(gpumem({"report", scratch.path("all.json"), "--json", scratch.path("{gpu}/r.json")}).status, 0);
  EXPECT_EQ(saved("GPU-1/r.json").rows.at(1).time_us->value, 115);
}

TEST_P(SeveralCards, ACardThatCannotStartCostsTheOthersNothing) {
  add_card([](auto&) { throw NoGpuError("fell off the bus"); });
  add_card();
  EXPECT_THAT([&] { run("{gpu}.json"); },
              ThrowsMessage<std::runtime_error>(HasSubstr("incomplete: card 0: fell off the bus")));
  EXPECT_TRUE(saved("GPU-1.json").complete);
  EXPECT_THROW(run("all.json"), std::runtime_error);
  EXPECT_FALSE(saved("all.json").complete);

  jobs.pop_back();
  EXPECT_THROW(run("all.json"), NoGpuError);
}

TEST_P(SeveralCards, AnInterruptKeepsTheRowsAlreadyMeasured) {
  add_card([parent = getpid()](ScriptedExecutor& card) {
    card.kernels["second"].body = [=](const Bindings&) {
      kill(parent, SIGTERM);
      pause();
    };
  });
  add_card([](auto&) { pause(); });
  EXPECT_THAT([&] { run("all.json"); }, ThrowsMessage<std::runtime_error>(HasSubstr("card 1: interrupted")));
  EXPECT_EQ(saved("all.json").rows.size(), 1U);
  EXPECT_FALSE(saved("all.json").complete);
}

TEST_P(SeveralCards, TheyOverlapOnlyWhenAskedTo) {
  // The first card waits for a sign of the second, which in turn can never come.
  add_card([&](auto&) {
    for (int waited_ms = 0; waited_ms < (GetParam() ? 30'000 : 100); waited_ms += 10) {
      if (std::filesystem::exists(scratch.path("second"))) return void(scratch.write("met", ""));
      usleep(10'000);
    }
  });
  add_card([&](auto&) { scratch.write("second", ""); });
  EXPECT_EQ(run("all.json"), ExitStatus::ok);
  EXPECT_EQ(std::filesystem::exists(scratch.path("met")), GetParam());
}

INSTANTIATE_TEST_SUITE_P(InTurnAndTogether, SeveralCards, ::testing::Bool());

TEST(ListCards, AsksInAnotherProcess) {
  EXPECT_NE(list_cards([] { return std::vector<Device>{{.index = getpid()}}; }, 10).at(0).index, getpid());
  EXPECT_THROW(list_cards([]() -> std::vector<Device> { throw NoGpuError("no driver"); }, 10), NoGpuError);
}

}  // namespace
}  // namespace gpumem::testing

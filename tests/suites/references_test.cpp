// Every catalog variant is compared with a reference kernel. These tests compare those with the host.

#include <gmock/gmock.h>

#include <numeric>

#include "banks/lanes.hpp"
#include "coalescing/walk.hpp"
#include "support/catalog.hpp"

namespace gpumem::testing {
namespace {

using Bytes = std::vector<uint8_t>;

void for_each_reference(const std::string& suite, const std::vector<std::string>& assignments,
                        const std::function<void(const AfterLaunch&)>& check) {
  int checked = 0;
  for (const Experiment& experiment : traced_plan(suite, assignments)) {
    SCOPED_TRACE(format_params(experiment.params));
    check(AfterLaunch(experiment, experiment.variants.at(0).reference.value()));
    ++checked;
  }
  EXPECT_GT(checked, 0);
}

// An element as the load kernels add it up: its words, or itself if it is smaller than one.
uint32_t sum_of_words(const Bytes& bytes, uint64_t offset, uint32_t width) {
  std::array<uint32_t, 4> words{};
  std::memcpy(words.data(), &bytes.at(offset + width - 1) - (width - 1), width);
  return std::reduce(words.begin(), words.end());
}

TEST(References, Copy) {
  for_each_reference("copy", {"size=1,4097,70001"}, [](const AfterLaunch& run) {
    EXPECT_EQ(run.buffer<uint8_t>(0), run.buffer<uint8_t>(1));
  });
}

TEST(References, Transpose) {
  for_each_reference("transpose", {"dtype=u8,f16,f32,f64", "shape=1x9,37x5,33x70"},
                     [](const AfterLaunch& run) {
                       const Bytes in = run.buffer<uint8_t>(1);
                       const auto rows = run.argument<uint64_t>(2);
                       const auto cols = run.argument<uint64_t>(3);
                       const uint64_t size = in.size() / rows / cols;
                       Bytes expected(in.size());
                       for (uint64_t r = 0; r < rows; ++r) {
                         for (uint64_t c = 0; c < cols; ++c)
                           std::memcpy(&expected[(c * rows + r) * size], &in[(r * cols + c) * size], size);
                       }
                       EXPECT_EQ(run.buffer<uint8_t>(0), expected);
                     });
}

// Calls `visit(request, lane, offset)` for every element on the way.
void follow(const coalescing::Walk& walk, uint32_t width,
            const std::function<void(uint64_t, int, uint64_t)>& visit) {
  for (uint64_t request = 0; request < walk.requests; ++request) {
    for (int lane = 0; lane < 32; ++lane) {
      if (walk.offset[lane] < 0) continue;
      visit(request, lane,
            walk.random_among > 0 ? walk.random_element(request, lane) * width
                                  : request * walk.step + walk.offset[lane]);
    }
  }
}

TEST(References, CoalescingLoads) {
  for_each_reference(
      "coalescing", {"op=load", "size=40001", "width=2,16", "stride=3"}, [](const AfterLaunch& run) {
        const std::vector<uint32_t> sums = run.buffer<uint32_t>(0);
        const Bytes data = run.buffer<uint8_t>(1);
        const auto width = run.argument<uint32_t>(3);
        std::vector<uint32_t> expected(sums.size());
        follow(run.argument<coalescing::Walk>(2), width, [&](uint64_t request, int lane, uint64_t offset) {
          expected[(request / coalescing::kInFlight * 32 + lane) % sums.size()] +=
              sum_of_words(data, offset, width);
        });
        EXPECT_EQ(sums, expected);
      });
}

TEST(References, CoalescingStores) {
  for (const Experiment& experiment :
       traced_plan("coalescing", {"op=store", "size=40001", "width=2,16", "stride=3"})) {
    Launch launch = *experiment.variants.at(0).reference.value().launches().at(0);
    const AfterLaunch run(experiment, launch);
    const auto width = run.argument<uint32_t>(2);
    launch.args[1] = coalescing::Walk{};  // which stores nothing
    Bytes expected = AfterLaunch(experiment, launch).buffer<uint8_t>(0);
    follow(run.argument<coalescing::Walk>(1), width, [&](uint64_t, int, uint64_t offset) {
      for (uint64_t at = offset; at < offset + width; at += 4) {
        const uint32_t value = at * 0x9E3779B1U;
        std::memcpy(&expected.at(at), &value, std::min(width, 4U));
      }
    });
    EXPECT_EQ(run.buffer<uint8_t>(0), expected) << format_params(experiment.params);
  }
}

TEST(References, BanksLoads) {
  for_each_reference("banks", {"op=load", "width=1,4,16", "stride=0,3"}, [](const AfterLaunch& run) {
    const Bytes in = run.buffer<uint8_t>(1);
    const auto lanes = run.argument<banks::Lanes>(2);
    std::vector<uint32_t> expected(banks::kThreads);
    for (size_t thread = 0; thread < expected.size(); ++thread)
      expected[thread] =
          lanes.requests * sum_of_words(in, lanes.offset[thread % 32], run.argument<uint32_t>(3));
    EXPECT_EQ(run.buffer<uint32_t>(0), expected);
  });
}

TEST(References, BanksMatrixLoads) {
  for_each_reference("banks", {"op=ldmatrix.x1,ldmatrix.x4", "stride=3"}, [](const AfterLaunch& run) {
    const Bytes in = run.buffer<uint8_t>(1);
    const auto lanes = run.argument<banks::Lanes>(2);
    std::vector<uint32_t> expected(banks::kThreads);
    for (size_t warp = 0; warp < expected.size(); warp += 32) {
      for (uint32_t row = 0; row < 8 * run.argument<uint32_t>(3); ++row) {
        for (int word = 0; word < 4; ++word)  // a row is dealt out to four neighbouring lanes
          expected[warp + row % 8 * 4 + word] +=
              lanes.requests * sum_of_words(in, lanes.offset[row] + 4 * word, 4);
      }
    }
    EXPECT_EQ(run.buffer<uint32_t>(0), expected);
  });
}

TEST(References, BanksStores) {
  for_each_reference("banks", {"op=store", "width=1,4,16", "stride=0,3"}, [](const AfterLaunch& run) {
    const Bytes in = run.buffer<uint8_t>(1);
    Bytes expected(in.size());
    for (const int32_t offset : run.argument<banks::Lanes>(2).offset)
      std::memcpy(&expected.at(offset), &in.at(offset), run.argument<uint32_t>(3));
    EXPECT_EQ(run.buffer<uint8_t>(0), expected);
  });
}

}  // namespace
}  // namespace gpumem::testing

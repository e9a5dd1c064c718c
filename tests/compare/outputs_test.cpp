// A lone kernel has no reference, so only an earlier run can show that its outputs have changed.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "support/program.hpp"

namespace gpumem::testing {
namespace {

using ::testing::HasSubstr;

constexpr const char* kRowSums = R"(
  __global__ void sums(float* out, const float* in, int first, int step, int columns, int odd_row) {
    const int row = blockIdx.x * blockDim.x + threadIdx.x;
    float sum = row == odd_row;
    for (int i = 0; i < columns; ++i) sum += in[row * 16 + first + i * step];
    out[row] = sum;
  })";

class ChangedOutputs : public ::testing::Test {
 protected:
  ChangedOutputs() { folder.write("k.cu", kRowSums); }

  // `scalars` are the kernel's last four arguments.
  void trace(const std::string& file, const std::string& scalars, const std::string& options = "") {
    folder.write("c.json", fmt::format(R"({{"benchmarks": {{"source": "k.cu", "grid": 64, "block": 64, {}
        "buffers": {{"in": {{"dtype": "f32", "count": 65536, "role": "in"}},
                    "out": {{"dtype": "f32", "count": 4096, "role": "out"}}}},
        "args": ["out", "in", {}], "variants": {{"kernel": "sums"}}}}}})",
                                       tolerance, scalars));
    const Outcome outcome = shell(
        folder, fmt::format("gpumem trace --config c.json {0} --json {1}.json --csv {1}.csv", options, file));
    ASSERT_EQ(outcome.status, 0) << outcome.out << outcome.err;
  }

  // The formats must agree.
  void expect(int status, const std::string& words, const std::string& options = "") {
    for (const char* files : {"old.json new.json ", "old.csv new.json ", "old.csv new.csv "}) {
      const Outcome outcome = shell(folder, "gpumem compare " + (files + options));
      EXPECT_EQ(outcome.status, status) << files;
      EXPECT_THAT(outcome.out + outcome.err, HasSubstr(words)) << files;
    }
  }

  Scratch folder;
  std::string tolerance = R"("tolerance": 1e-5,)";
};

TEST_F(ChangedOutputs, DroppingHalfTheWorkFailsUnlessAllowed) {
  trace("old", "0, 1, 16, -1");
  trace("new", "0, 1, 8, -1");
  expect(1, "out[0] was ");
  expect(0, "1 faster", "--allow-changed");
  trace("new", "0, 1, 8, -1", "--blocks 4");
  expect(1, "out[0] was ");
}

TEST_F(ChangedOutputs, OneElementInTheMiddleIsSeen) {
  trace("old", "0, 1, 16, -1");
  trace("new", "0, 1, 16, 2000");
  expect(1, "out has changed by more than its tolerance");
}

TEST_F(ChangedOutputs, RoundingIsAChangeOnlyWithoutATolerance) {
  trace("old", "0, 1, 16, -1");
  trace("new", "15, -1, 16, -1");
  expect(0, "1 same");
  tolerance = "";
  trace("old", "0, 1, 16, -1");
  trace("new", "15, -1, 16, -1");
  expect(1, "1 changed");
}

TEST_F(ChangedOutputs, ASampleSeesBeyondTheEndsOfAnArray) {
  folder.write("k.cu", R"(
    __global__ void sums(float* out, const float* in, int gap) {
      const int i = blockIdx.x * blockDim.x + threadIdx.x;
      out[i] = i < 4 || i >= 4092 ? 0 : in[i] + in[i + gap];
    })");
  trace("old", "1", "--blocks 4");
  trace("new", "0", "--blocks 6");
  expect(1, "1 changed");
}

TEST_F(ChangedOutputs, ASampleThatWritesLessIsNotCalledFaster) {
  folder.write("k.cu", R"(
    __global__ void sums(float* out, const float* in, int end) {
      const int i = blockIdx.x * blockDim.x + threadIdx.x;
      if (i < end) out[i] = in[i];
    })");
  trace("old", "4096", "--blocks 8");
  trace("new", "2048", "--blocks 8");
  expect(1, "it may be doing less work");
}

TEST_F(ChangedOutputs, CrossingTheSamplingThresholdBreaksNothing) {
  trace("old", "0, 1, 16, -1");
  trace("new", "0, 1, 16, -1", "--blocks 4");
  expect(0, "1 same");
}

TEST_F(ChangedOutputs, RunsOfDifferentSeedsAreNotCompared) {
  trace("old", "0, 1, 16, -1");
  trace("new", "0, 1, 16, -1", "--seed 2");
  expect(2, "seed");
}

}  // namespace
}  // namespace gpumem::testing

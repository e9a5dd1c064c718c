#include <cmath>
#include <numeric>

#include "trace/fixture.hpp"

namespace gpumem::trace {
namespace {

struct TraceCooperation : TraceTest {
  TraceCooperation() : TraceTest("cooperative") {}
};

TEST_F(TraceCooperation, Sums) {
  const std::vector<int> in = random<int>(500, 1, 99);
  for (const char* kernel :
       {"tree_sum", "shuffle_sum", "group_sum", "locked_sum", "swapping_sum", "handed_over_sum"}) {
    const BufferId total = zeros<int>(1);
    run(kernel, {4}, {128}, {total, buffer(in), 500}, 128 * sizeof(int));
    EXPECT_EQ(read<int>(total)[0], std::reduce(in.begin(), in.end())) << kernel;
  }
}

TEST_F(TraceCooperation, Scan) {
  std::vector<int> values = random<int>(1024);
  const BufferId out = zeros<int>(1024);
  run("scan", {1}, {1024}, {out, buffer(values)});
  std::partial_sum(values.begin(), values.end(), values.begin());
  EXPECT_EQ(read<int>(out), values);
}

TEST_F(TraceCooperation, Histogram) {
  const std::vector<uint8_t> in = random<uint8_t>(3001, 200, 255);
  const BufferId counts = zeros<unsigned>(256);
  run("histogram", {3}, {96}, {counts, buffer(in), 3001});
  std::vector<unsigned> expected(256);
  for (const uint8_t value : in) ++expected[value];
  EXPECT_EQ(read<unsigned>(counts), expected);
}

TEST_F(TraceCooperation, Votes) {
  std::vector<int> in(64, 1);
  in[33] = in[34] = 0;
  const BufferId out = zeros<int>(6 * 64);
  run("votes", {1}, {64}, {out, buffer(in)});
  const std::vector<int> votes = read<int>(out);
  EXPECT_EQ(std::vector(votes.begin(), votes.begin() + 6), (std::vector{62, 0, 1, ~0, 1, 1}));
  EXPECT_EQ(std::vector(votes.end() - 6, votes.end()), (std::vector{62, 0, 1, ~6, 1, 0}));
}

TEST_F(TraceCooperation, LanesMeetFromBothSidesOfABranch) {
  std::vector<int> values = random<int>(32);
  const BufferId swapped = buffer(values);
  run("swap_halves", {1}, {32}, {swapped});
  std::ranges::rotate(values, values.begin() + 16);
  EXPECT_EQ(read<int>(swapped), values);
}

TEST_F(TraceCooperation, BytesOfOneWordAreNoRace) {
  ignore_global_races();
  const std::vector<uint8_t> bytes = random<uint8_t>(128, 0, 255);
  const BufferId reversed = buffer(bytes);
  run("reverse_bytes", {3}, {128}, {reversed});
  EXPECT_EQ(read<uint8_t>(reversed), std::vector(bytes.rbegin(), bytes.rend()));
}

TEST_F(TraceCooperation, UnwrittenValuesMayBeDropped) {
  const BufferId out = zeros<int>(1);
  run("sum_of_four", {2}, {32}, {out, buffer<int>({1, 2, 3, 4}), 0});
  EXPECT_EQ(read<int>(out)[0], 10);
}

TEST_F(TraceCooperation, Softmax) {
  std::vector<float> values = random<float>(70);
  const BufferId out = zeros<float>(70);
  run("softmax", {1}, {70}, {out, buffer(values)});
  float total = 0;
  for (float& value : values) total += value = std::exp(value);
  for (float& value : values) value /= total;
  EXPECT_THAT(read<float>(out), testing::Pointwise(testing::FloatNear(1e-6F), values));
}

}  // namespace
}  // namespace gpumem::trace

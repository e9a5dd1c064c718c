// Which line a trace charges with a cost, and what its table shows of them.

#include <gmock/gmock.h>

#include "support/program.hpp"
#include "support/results.hpp"

namespace gpumem::testing {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;

std::vector<std::string> tracing(const std::string& suite) {
  return {"trace", "--config", source_path("tests/data/own/costs.json"), "--suite", suite};
}

TEST(Blame, AHelpersCostGoesToEachOfItsCallSites) {
  const std::vector<LineTraffic> lines = results_of(tracing("two_calls")).rows.at(0).lines;
  ASSERT_EQ(lines.size(), 3U);
  EXPECT_EQ(lines[0].name(), "costs.cu:11");
  EXPECT_EQ(lines[0].actual, 32U);
  ASSERT_EQ(lines[0].chain.size(), 2U);
  EXPECT_EQ(lines[0].chain[1].name(), "costs.cu:6");
  EXPECT_THAT(lines[1].text, HasSubstr("out[threadIdx.x * 2] = near + far;"));
  EXPECT_EQ(lines[2].name(), "costs.cu:10");
  EXPECT_EQ(lines[2].actual, 4U);
}

// Writes a kernel of one warp over `out`, and gives the lines of its trace.
std::vector<LineTraffic> lines_of(const std::string& file, const std::string& code) {
  const Scratch scratch;
  scratch.write(file, code);
  const std::string config =
      scratch.write("k.json", R"({"benchmarks": [{"name": "k", "source": ")" + file + R"(",
    "grid": 1, "block": 32, "buffers": {"out": {"dtype": "u32", "count": 32, "role": "out"}}, "args": ["out"],
    "variants": [{"kernel": "k"}]}]})");
  return results_of({"trace", "--config", config}).rows.at(0).lines;
}

TEST(Blame, WrappedAssemblyIsShownWhole) {
  const std::vector<LineTraffic> lines = lines_of("k.cu", R"(__global__ void k(unsigned* out) {
    switch (blockIdx.x) {
    case 0:
      asm volatile("st.global.u32 [%0], %1;"
                   :
                   : "l"(out + threadIdx.x),
                     "r"(threadIdx.x));
    } })");
  EXPECT_THAT(lines.at(0).text, AllOf(::testing::StartsWith("asm volatile("), HasSubstr("(threadIdx.x));")));
}

TEST(Blame, ALibrarysLineThatLostItsCallerGoesToTheLineAtHand) {
  const std::vector<LineTraffic> lines = lines_of("k.ptx", R"(.version 8.0
.target sm_80
.address_size 64
.visible .entry k(.param .u64 out) {
  .reg .b64 %rd<3>;
  .reg .b32 %r<2>;
  .loc 1 7 1
  ld.param.u64 %rd1, [out];
  mov.u32 %r1, %tid.x;
  .loc 2 40 1, function_name $L__helper, inlined_at 1 7 1
  mad.wide.u32 %rd2, %r1, 4, %rd1;
  .loc 2 41 1
  st.global.u32 [%rd2], %r1;
  ret;
}
.file 1 "mine.cu"
.file 2 "library.hpp"
)");
  EXPECT_EQ(lines.at(0).name(), "mine.cu:7");
  EXPECT_EQ(lines.at(0).chain.at(1).name(), "library.hpp:41");
}

TEST(Blame, ABulkStoreFromEveryLaneCountsOnceAndAReductionForEach) {
  const auto sectors = [](const std::string& opcode) {
    const std::vector<LineTraffic> lines =
        lines_of("k.cu", R"(__global__ void k(unsigned* out) {
      __shared__ __align__(128) unsigned tile[32];
      tile[threadIdx.x] = threadIdx.x;
      asm volatile("fence.proxy.async;" ::: "memory");
      __syncthreads();
      asm volatile(")" + opcode +
                             R"( [%0], [%1], 128; cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;"
                   :: "l"(out), "r"(unsigned(__cvta_generic_to_shared(tile))) : "memory"); })");
    const auto line = std::ranges::find(lines, "global", &LineTraffic::space);
    return line == lines.end() ? 0 : line->actual;
  };
  EXPECT_EQ(sectors("cp.async.bulk.global.shared::cta.bulk_group"), 4U);
  EXPECT_EQ(sectors("cp.reduce.async.bulk.global.shared::cta.bulk_group.add.u32"), 32 * 4U);
}

TEST(Blame, TheTableHasTheWorstOfEveryKindAndSaysWhatItLeftOut) {
  EXPECT_THAT(gpumem(tracing("many_kinds")).out,
              AllOf(ContainsRegex("costs.cu:23 +shared store +1 +2 +1"),
                    ContainsRegex("costs.cu:25 +constant load +1 +4 +1"),
                    HasSubstr("excess in all: 3 constant reads, 112 sectors, 2 wavefronts; 1 line left out"),
                    HasSubstr("regs")));
}

TEST(Blame, AtomicsOnOneLineContendAndThoseOnManyDoNot) {
  const Figures crowded = results_of(tracing("one_counter")).rows.at(0).figures;
  EXPECT_EQ(crowded["global_atomic_sectors"], 8 * 16);
  EXPECT_EQ(crowded["atomic_contention"], 8 * 16);
  const Figures spread = results_of(tracing("own_counters")).rows.at(0).figures;
  EXPECT_EQ(spread["global_atomic_sectors"], 8 * 4);
  EXPECT_EQ(spread["atomic_contention"], 4);
}

}  // namespace
}  // namespace gpumem::testing

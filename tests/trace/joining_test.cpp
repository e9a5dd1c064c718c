// The expectations follow what ptxas 13.0 makes of such accesses for sm_90.

#include <fmt/format.h>

#include "trace/fixture.hpp"

namespace gpumem::trace {
namespace {

std::string load(int word) { return fmt::format("ld.shared.u32 %v, [%a+{}]; xor.b32 %x, %x, %v;", 4 * word); }
std::string store(int word) { return fmt::format("st.shared.u32 [%a+{}], %x;", 4 * word); }

struct TraceJoining : TraceTest {
  // The requests of `code`, in which %a is `stride` * threadIdx.x into an array that starts at `start`.
  uint64_t requests(const std::string& code, int stride = 16, int start = 16) {
    std::string set_up = fmt::format(
        ".reg .b32 %a, %b, %v, %x, %e<4>; .shared .b8 before[{}]; .shared .align 4 .b8 array[32];"
        "mov.u32 %b, before; add.u32 %b, %b, %t; mov.u32 %a, array; mad.lo.u32 %a, %t, {}, %a;",
        start, stride);
    for (int word = 0; word < 8; ++word) set_up += store(word);
    module_ = ptx_module(set_up + "bar.sync 0;\n" + code);
    uint64_t count = 0;
    for (const LineTraffic& line : run("k", {1}, {1}, {zeros<int>(1)}).lines) {
      if (line.space == "shared" && line.text == code) count += line.requests;
    }
    return count;
  }
};

TEST_F(TraceJoining, LoadsJoinAtThreeWordsOfFour) {
  EXPECT_EQ(requests(load(3) + load(0) + load(2)), 1U);
  EXPECT_EQ(requests(load(2) + load(3)), 1U);
  EXPECT_EQ(requests(load(0) + load(2)), 2U);
  EXPECT_EQ(requests(load(1) + load(2)), 2U);
  EXPECT_EQ(requests(load(3) + load(4) + load(5) + load(6)), 2U);
}

TEST_F(TraceJoining, StoresJoinOnlyWithoutGaps) {
  EXPECT_EQ(requests(store(0) + store(1) + store(2) + store(3)), 1U);
  EXPECT_EQ(requests(store(0) + store(1) + store(2)), 2U);
  EXPECT_EQ(requests("st.shared.u16 [%a], 1; st.shared.u16 [%a+2], 2;"), 1U);
}

TEST_F(TraceJoining, AlignmentMustBeProvable) {
  const std::string four = load(0) + load(1) + load(2) + load(3);
  EXPECT_EQ(requests(four, 16), 1U);
  EXPECT_EQ(requests(four, 8), 2U);
  EXPECT_EQ(requests(four, 4), 4U);
  EXPECT_EQ(requests(four, 16, 8), 2U);
}

TEST_F(TraceJoining, WhatEndsAGroup) {
  EXPECT_EQ(requests(load(0) + "st.global.u32 [%buffer], 1;" + load(1)), 1U);
  EXPECT_EQ(requests(load(0) + "bar.warp.sync -1;" + load(1)), 2U);
  EXPECT_EQ(requests(load(0) + "div.rn.f32 %x, %x, %x;" + load(1)), 2U);
  EXPECT_EQ(requests(load(0) + store(7) + load(1)), 3U);
  EXPECT_EQ(requests(store(0) + "st.shared.u8 [%b], 1;" + store(1)), 3U);
  EXPECT_EQ(requests("ld.volatile.shared.u32 %v, [%a];" + load(1)), 2U);
}

TEST_F(TraceJoining, ALoadServesThoseThatOnlyItLeadsTo) {
  const std::string unless = ".reg .pred %p; setp.eq.u32 %p, %t, 99; @%p bra over;";
  EXPECT_EQ(requests(load(0) + unless + load(1) + "over:"), 1U);
  EXPECT_EQ(requests(load(0) + unless + "not.b32 %x, %x; over:" + load(1)), 1U);
  EXPECT_EQ(requests(unless + load(0) + "over:" + load(1)), 2U);
  EXPECT_EQ(requests(load(0) + unless + "add.u32 %a, %a, 8; over:" + load(1)), 2U);
  EXPECT_EQ(requests(store(0) + unless + "not.b32 %x, %x; over:" + store(1)), 2U);
}

TEST_F(TraceJoining, HalvesJoinUpToFourUnlessTheyAreWidened) {
  const auto halves = [](const std::string& use) {
    std::string code = ".reg .b16 %h<8>;";
    for (int i = 0; i < 8; ++i)
      code += fmt::format("ld.shared.u16 %h{0}, [%a+{1}]; {2} %v, %h{0};", i, 2 * i, use);
    return code;
  };
  EXPECT_EQ(requests(halves("cvt.f32.f16")), 2U);
  EXPECT_EQ(requests(halves("cvt.u32.u16")), 8U);
}

TEST_F(TraceJoining, AGlobalLoadIsRepeatedOnlyAfterAStore) {
  const auto sectors = [&](const std::string& between) {
    const std::string fetch = "ld.global.u32 %v, [%buffer]; add.u32 %t, %t, %v;";
    module_ = ptx_module(".reg .b32 %v;" + fetch + between + fetch);
    return run("k", {1}, {1}, {zeros<int>(2)}).counts["global_load_sectors"];
  };
  EXPECT_EQ(sectors("shfl.sync.bfly.b32 %t, %t, 1, 31, -1;"), 1U);
  EXPECT_EQ(sectors("st.global.u32 [%buffer+4], %t;"), 2U);
}

TEST_F(TraceJoining, AVectorLoadShrinksToWhatIsUsed) {
  const std::string vector = "ld.shared.v4.u32 {%e0, %e1, %e2, %e3}, [%a];";
  EXPECT_EQ(requests(vector + "add.u32 %x, %e0, %e3;"), 2U);
  EXPECT_EQ(requests(vector + "mad.lo.u32 %x, %e0, %e1, %e3;"), 1U);
}

}  // namespace
}  // namespace gpumem::trace

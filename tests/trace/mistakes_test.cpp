#include <fmt/format.h>

#include "trace/fixture.hpp"

namespace gpumem::trace {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class TraceMistakes : public TraceTest {
 protected:
  TraceMistakes() : TraceTest("mistakes") { options_.instruction_budget = 100'000; }

  // "mistakes.cu:12", for the line whose comment is the kernel's name.
  static std::string faulty_line(const std::string& kernel) {
    const std::string_view source = trace_test_kernels().at("mistakes.cu");
    return fmt::format("mistakes.cu:{}",
                       1 + std::ranges::count(source.substr(0, source.find("// " + kernel + "\n")), '\n'));
  }

  void expect(std::string Execution::* finding, const std::string& kernel, const std::string& text) {
    EXPECT_THAT(attempt(kernel, {2}, {64}, {zeros<int>(64)}, 128).*finding,
                AllOf(HasSubstr(faulty_line(kernel)), HasSubstr(text)))
        << kernel;
  }

  void expect_defect(const std::string& kernel, const std::string& text) {
    expect(&Execution::defect, kernel, text);
  }
};

TEST_F(TraceMistakes, BadAddresses) {
  expect_defect(
      "past_the_end",
      "thread (63,0,0) of block (0,0,0) writes 4 bytes out of bounds, at offset 256 of buffer 0 (256 bytes)");
  expect_defect("before_the_start", "reads 4 bytes out of bounds, at offset -4");
  expect_defect("wild_pointer", "out of bounds, at address 0x0");
  expect_defect("misaligned", "misaligned");
  expect_defect("into_next_array", "out of bounds, at offset 256 of 'first'");
  expect_defect("too_little_dynamic", "at offset 128 of dynamic shared memory (128 bytes)");
  expect_defect("past_local_array", "at offset 32 of its local memory");
}

TEST_F(TraceMistakes, AStoreOutOfBoundsNeverHappens) {
  const BufferId data = zeros<int>(64);
  const Region buffer = region(data);
  *reinterpret_cast<int*>(buffer.end()) = 7;
  EXPECT_NE(attempt("past_the_end", {1}, {64}, {data}).defect, "");
  EXPECT_EQ(*reinterpret_cast<int*>(buffer.end()), 7);
}

TEST_F(TraceMistakes, UnwrittenSharedMemory) {
  ignore_global_races();
  expect_defect("unwritten", "reads unwritten shared memory at offset 256 of 'tile'");
  expect_defect("written_by_first_block_only", "block (1,0,0) reads unwritten");
  expect_defect("summed_by_shuffles", "thread (31,0,0) of block (0,0,0) reads unwritten");
  expect_defect("steers_a_branch", "reads unwritten");
  expect_defect("uncleared_bins", "reads unwritten");
}

TEST_F(TraceMistakes, Races) {
  for (const char* kernel :
       {"no_barrier", "no_second_barrier", "no_syncwarp", "syncwarp_across_warps", "syncwarp_of_halves",
        "different_values", "flag_without_barrier", "read_during_atomics"}) {
    expect_defect(kernel, "with no barrier in between: a race");
  }
}

TEST_F(TraceMistakes, BarriersThatCannotComplete) {
  for (const char* kernel : {"divergent_barrier", "too_many_expected", "absent_lanes"}) {
    expect_defect(kernel, "cannot complete");
  }
}

TEST_F(TraceMistakes, Failures) {
  expect(&Execution::failure, "endless", "budget of 100000 warp instructions");
  expect(&Execution::failure, "traps", "traps");
}

}  // namespace
}  // namespace gpumem::trace

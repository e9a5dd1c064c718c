#include "support/errors.hpp"
#include "trace/fixture.hpp"

namespace gpumem::trace {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

struct TraceRefusals : TraceTest {
  Execution run_ptx(const std::string& body) {
    module_ = ptx_module(body);
    return attempt("k", {1}, {32}, {zeros<int>(8)});
  }

  void expect_unsupported(const std::function<void()>& act, const std::string& reason) {
    EXPECT_THAT(act, ThrowsMessage<Unsupported>(HasSubstr(reason)));
  }
};

TEST_F(TraceRefusals, WhatIsNotCoveredIsNamedWithItsLine) {
  expect_unsupported([&] { run_ptx("tcgen05.fence::before_thread_sync;"); },
                     "at k.ptx:6 (Blackwell's tensor memory); trace its code for Hopper, with --sm 90");
  expect_unsupported([&] { run_ptx("prmt.b32.f4e %t, %t, %t, %t;"); }, "prmt.b32.f4e");
  expect_unsupported([&] { run_ptx("add.u32 %t, %t, %t, %t;"); }, "add.u32");
  expect_unsupported([&] { run_ptx("mov.u32 %t, %pm0;"); },
                     "(performance counters); gpumem run --counters verifies");
  expect_unsupported([&] { run_ptx("call malloc;"); },
                     "call malloc at k.ptx:6 (the device's heap); give the kernel a scratch buffer");
}

TEST_F(TraceRefusals, WorkThatCannotRunHere) {
  module_ = ptx_module(".shared .b8 tile[1024]; mov.u32 %t, tile;");
  const BufferId data = zeros<int>(1);
  EXPECT_REJECTED(attempt("k", {1}, {32}, {data, 1}), "arguments do not fit");
  expect_unsupported([] { Tracer().load(LibraryCall()); }, "library call");
  expect_unsupported([&] { attempt("k", {1}, {64, 32}, {data}); }, "block");
  expect_unsupported([&] { attempt("k", {1}, {32}, {data}, 227 * kKiB); }, "shared memory");
  expect_unsupported([&] { run_ptx(".local .b8 huge[1000000];"); }, "local memory");
}

TEST_F(TraceRefusals, MalformedPtxNamesItsLine) {
  EXPECT_REJECTED(run_ptx("add.u32 %t, %t;"), "k.ptx: line 6 of the PTX: add.u32 lacks an operand");
  EXPECT_REJECTED(run_ptx("mov.u32 %t 1;"), "expected ',' or ';'");
  EXPECT_REJECTED(run_ptx("bra nowhere;"), "'nowhere' is no label");
  EXPECT_REJECTED(run_ptx("@%none ret;"), "no predicate");
  EXPECT_REJECTED(run_ptx("mov.u32 %t, 99999999999999999999999;"), "expected an integer");
  EXPECT_REJECTED(run_ptx("{"), "expected '}'");
  EXPECT_REJECTED(run_ptx("/*"), "never closed");
  EXPECT_REJECTED(run_ptx("mov.b32 %t, " + std::string(100'000, '[')), "nested too deeply");
}

TEST_F(TraceRefusals, EndlessRecursionOverflowsTheStack) {
  EXPECT_THAT(run_ptx("call f; }\n.func f() { call f;").failure, HasSubstr("overflows its stack"));
}

// Any outcome but a crash will do, so long as the damage is sometimes noticed.
TEST_F(TraceRefusals, DamagedPtxNeverCrashes) {
  const std::string ptx(trace_test_kernels().at("counts.ptx"));
  const size_t kernel = ptx.find(".entry _Z9in_rounds");
  const BufferId data = zeros<int>(256);
  options_.instruction_budget = 1000;
  int refused = 0;
  for (uint64_t trial = 0; trial < 300; ++trial) {
    std::string damaged = ptx;

    damaged.erase(kernel + hash(4, trial) % (ptx.find("ret;", kernel) - kernel), 1 + trial % 5);
    try {
      module_ = std::make_shared<Module>("damaged.ptx", damaged, damaged);
      attempt("in_rounds", {1}, {32}, {data, 4});
    } catch (const InputError&) {
      ++refused;
    } catch (const Unsupported&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 100);
}

}  // namespace
}  // namespace gpumem::trace

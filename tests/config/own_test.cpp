// Users' own kernels, from config to verdict. The tracer stands in for the card.

#include "support/own.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

namespace gpumem::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

TEST_F(Own, AParameterThatNothingUsesIsPointedOut) {
  const std::string note =
      trace(R"({"params": {"STRIDE": 2, "threads": 32}, "block": "threads"})").rows.at(0).note;
  EXPECT_THAT(note,
              AllOf(HasSubstr("nothing uses the parameter STRIDE"), ::testing::Not(HasSubstr("threads"))));
}

TEST_F(Own, ACompileErrorHasTheUsersFileAndLine) {
  scratch_.write("include/broken.cuh", "\n\nint x = misspelt;\n");
  scratch_.write("scale.cu", "#include <broken.cuh>\n__global__ void scale() { oops }\n");
  EXPECT_THAT(refusal(R"({"include_dirs": ["include"]})"),
              AllOf(HasSubstr(scratch_.path("include/broken.cuh") + "(3): error"),
                    HasSubstr(scratch_.path("scale.cu") + "(2): error")));
}

TEST_F(Own, AnUnknownKernelListsThoseThatExist) {
  scratch_.write("nested.cu", "namespace mine { __global__ void scale() {} }");
  EXPECT_THAT(refusal(R"({"source": "nested.cu", "variants": [{"kernel": "mine::scal"}]})"),
              HasSubstr("did you mean 'mine::scale'?"));
  EXPECT_THAT(refusal(R"({"variants": [{"kernel": "scal"}]})"),
              AllOf(HasSubstr("unknown kernel 'scal'; did you mean 'scale'?"), HasSubstr("nothing")));
}

TEST_F(Own, ArgumentsMustFitTheSignature) {
  for (const auto& [args, message] : {std::pair{R"(["out", "in"])", "scale takes 3 arguments, not 2"},
                                      {R"(["out", 7, 2])", "takes a pointer here"},
                                      {R"(["out", "in", "in"])", "That is argument 3 of scale"},
                                      {R"(["out", "in", 1e99])", "f32 here, which cannot hold"},
                                      {R"(["out", "inn", 2])", "did you mean 'in'?"}}) {
    EXPECT_THAT(refusal(fmt::format(R"({{"args": {}}})", args)), HasSubstr(message));
  }
  EXPECT_THAT(refusal(R"({"buffers": {"in": {"dtype": "f64"}}})"), HasSubstr("takes a pointer to f32"));
}

TEST_F(Own, SizesPastTheLimitsAreNamed) {
  EXPECT_THAT(refusal(R"({"block": [64, 32]})"), HasSubstr("1024"));
  EXPECT_THAT(refusal(R"({"grid": [1, 65536]})"), HasSubstr("65535"));
  const Row row = trace(R"({"shared_bytes": 300000})").row("scale");
  EXPECT_EQ(row.status, Status::skipped);
  EXPECT_THAT(row.note, AllOf(HasSubstr("300000"), HasSubstr("232448")));
}

TEST_F(Own, DefinesFollowASweep) {
  const Report report = trace(R"({"params": {"half": [1, 4]}, "defines": {"STRIDE": "2*half"}})");
  expect_all_ok(report);
  ASSERT_EQ(report.rows.size(), 2U);
  EXPECT_EQ(report.rows[0].figures["global_load_sectors"], 8U);
  EXPECT_EQ(report.rows[1].figures["global_load_sectors"], 32U);
}

TEST_F(Own, TwoRevisionsOfOneKernelCanRace) {
  scratch_.write("new/scale.cu",
                 "__global__ void scale(float* out, const float* in, float) { out[threadIdx.x] = 2 * "
                 "in[threadIdx.x]; }");
  const Report report = trace(R"({"variants": [{"kernel": "scale"},
      {"kernel": "scale", "name": "new", "source": "new/scale.cu"},
      {"kernel": "scale", "name": "old_tripled", "args": ["out", "in", 3]}]})");
  EXPECT_EQ(report.row("new").status, Status::ok);
  EXPECT_EQ(report.row("new").lines.at(0).line, 1);
  EXPECT_EQ(report.row("old_tripled").status, Status::wrong);
}

TEST_F(Own, DataFilesGiveInputsAndExpectedOutputs) {
  scratch_.write("in.bin", raw(std::vector<float>(256, 1.5F)));
  scratch_.write("out.bin", raw(std::vector<float>(32, 3)));
  const Report report =
      trace(R"({"buffers": {"in": {"init": {"file": "in.bin"}}, "out": {"expected": "out.bin"}},
      "variants": [{"kernel": "scale", "name": "first", "args": ["out", "in", 4]}, {"kernel": "scale"}]})");
  EXPECT_EQ(report.row("first").note, "out[0] is 6, expected 3");
  EXPECT_EQ(report.row("scale").status, Status::ok);
  EXPECT_THAT(refusal(R"({"buffers": {"in": {"init": {"file": "out.bin"}}}})"),
              HasSubstr("has 128 bytes, but 256 elements of f32 take 1024"));
  EXPECT_THAT(refusal(R"({"buffers": {"out": {"expected": "absent.bin"}}})"),
              HasSubstr("absent.bin': No such file"));
}

TEST_F(Own, AToleranceAdmitsOnlySmallErrorsAndAProbeIsNotCompared) {
  const Report report = trace(R"({"tolerance": 1e-3, "variants": [{"kernel": "scale"},
      {"kernel": "scale", "name": "near", "args": ["out", "in", 2.001]},
      {"kernel": "scale", "name": "far", "args": ["out", "in", 2.01]},
      {"kernel": "nothing", "probe": true}]})");
  EXPECT_EQ(report.row("near").status, Status::ok);
  EXPECT_EQ(report.row("far").status, Status::wrong);
  EXPECT_EQ(report.row("nothing").status, Status::unchecked);
  EXPECT_THAT(refusal(R"({"variants": [{"kernel": "nothing", "probe": true}]})"),
              HasSubstr("cannot be a probe"));
}

TEST_F(Own, AWrongReferenceLeavesTheOthersUnchecked) {
  const Report report = trace(R"({"variants": [{"kernel": "nothing"}, {"kernel": "scale"}]})");
  EXPECT_EQ(report.status, 1);
  EXPECT_THAT(report.row("nothing").note, HasSubstr("out[0] was not written"));
  EXPECT_EQ(report.row("scale").status, Status::unchecked);
}

TEST_F(Own, PathsMayHoldSpacesAndAccents) {
  scratch_.write("mes données/en-têtes à part/noyau é.cuh", kScale);
  scratch_.write("mes données/échelle 2.cu", "#include <noyau é.cuh>\n");
  const std::string path = config(R"({"source": "échelle 2.cu", "include_dirs": ["en-têtes à part"]})",
                                  "mes données/essai ü.json");
  const Report report = results_of({"trace", "--config", path}, {"TMPDIR=" + scratch_.path("mes données")});
  expect_all_ok(report);
  const LineTraffic& line = report.rows.at(0).lines.at(0);
  EXPECT_EQ(line.file, "noyau é.cuh");
  EXPECT_THAT(line.text, HasSubstr("void scale("));
}

TEST_F(Own, WhatAShellWouldInterpretStaysText) {
  const std::string odd = "$HOME `x` $(y); 'z' & *";
  scratch_.write(odd + "/check.cuh",
                 "static_assert(sizeof(TEXT) == " + std::to_string(odd.size() + 1) + ");");
  scratch_.write(odd + ".cu", std::string("#include <check.cuh>") + kScale);
  const Report report = trace(fmt::format(R"({{"name": "{0}", "source": "{0}.cu", "include_dirs": ["{0}"],
      "defines": {{"TEXT": "\"{0}\""}}, "variants": [{{"kernel": "scale", "name": "{0}"}}]}})",
                                          odd));
  expect_all_ok(report);
  EXPECT_EQ(report.row(odd).suite, odd);

  EXPECT_THAT(refusal(R"({"flags": ["-DA=$HOME"]})"), HasSubstr("may hold only letters"));
  EXPECT_THAT(refusal(R"({"defines": {"A;B": 1}})"), HasSubstr("not a name in C++"));
  EXPECT_THAT(refusal(R"({"variants": [{"kernel": "scale;`x`"}]})"), HasSubstr("not the name of a kernel"));
}

TEST_F(Own, FilesMayComeFromWindows) {
  scratch_.write("scale.cu",
                 "\xEF\xBB\xBF// caf\xE9\r\n__global__ void scale(float* out, const float* in, float) {\r\n"
                 "  out[threadIdx.x] = in[threadIdx.x];  // caf\xE9\r\n}\r\n");
  const Report report = trace("{}");
  expect_all_ok(report);
  EXPECT_EQ(report.rows.at(0).lines.at(0).line, 3);
}

TEST_F(Own, RowsThatSpillAreFlagged) {
  scratch_.write("scale.cu", R"(__global__ void scale(float* out, const volatile float* in, float) {
    float kept[64], sum = 0;
    for (int i = 0; i < 64; ++i) kept[i] = in[i];
    for (int i = 64; i-- > 0;) sum = sum * in[0] + kept[i];
    out[threadIdx.x] = sum;
  })");
  EXPECT_THAT(trace(R"({"flags": ["-maxrregcount=24"]})").rows.at(0).flags,
              ::testing::Contains(Flag::spills));
}

}  // namespace
}  // namespace gpumem::testing

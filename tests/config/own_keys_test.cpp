// The keys that describe steps, parameters and data, and what is said of each mistake in them.

#include <fmt/format.h>

#include "experiment/module.hpp"
#include "support/own.hpp"

namespace gpumem::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

using Cases = std::vector<std::pair<std::string, std::string>>;

std::string npy(const std::string& descr, const std::string& order, const std::string& shape,
                const std::string& elements, char version = 1) {
  const std::string header =
      fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': {}, }}   \n", descr, order, shape);
  return std::string("\x93NUMPY") + version + '\0' + static_cast<char>(header.size()) +
         std::string(version == 1 ? 1 : 3, '\0') + header + elements;
}

class OwnKeys : public Own {
 protected:
  void expect_refusals(const char* form, const Cases& cases) const {
    for (const auto& [text, message] : cases)
      EXPECT_THAT(refusal(fmt::format(fmt::runtime(form), text)),
                  AllOf(HasSubstr("benchmarks[0]"), HasSubstr(message)));
  }

  std::vector<std::string> points(const std::string& changes) const {
    std::vector<std::string> found;
    for (const Row& row : trace(changes).rows) found.push_back(format_params(row.params));
    return found;
  }
};

TEST_F(OwnKeys, ParametersAreSpelledInOneWay) {
  EXPECT_THAT(
      points(
          R"({"params": {"n": ["4KB", "1e6", "0x1000", "1 << 13", 4096, "2KiB", "2.0", "1/3", "0-2-1", "8x8"]}})"),
      ElementsAre("n=4000", "n=1000000", "n=4096", "n=8192", "n=2048", "n=2.0", "n=1/3", "n=0-2-1", "n=8x8"));
  EXPECT_THAT(refusal(R"({"params": {"n": "1<<70"}})"), HasSubstr("a shift by 70"));
}

TEST_F(OwnKeys, RealsStayRealAndWholeNumbersWhole) {
  scratch_.write("half.bin", raw(std::vector<float>(32, 0.5F)));
  scratch_.write("scale.cu",
                 R"(__global__ void scale(float* out, float by, unsigned n, unsigned long long seed) {
    static_assert(1 / T == 0.5 && N / 3 == 333333);
    out[threadIdx.x] = n == 1000000 && seed == 0x9E3779B97F4A7C15 ? by : 0; })");
  const auto with = [](const std::string& by, const std::string& block = "16*t") {
    return fmt::format(
        R"({{"params": {{"t": 2.0, "n": "1e6", "on": true, "seed": "0x9E3779B97F4A7C15"}}, "where": "on",
        "let": {{"zero": "1/n", "type": "f32"}}, "defines": {{"T": "t", "N": "n"}}, "block": "{}", "args": ["out", "{}", "1e6", "seed"],
        "buffers": {{"in": null, "out": {{"dtype": "type", "expected": {{"file": "half.bin"}}}}}}}})",
        block, by);
  };
  for (const char* by : {"1/t", "5e-1*(t>1.5)", "500/sqrt(n)", "-t+2.5f", "3/2*0.5"})
    expect_all_ok(trace(with(by)));
  EXPECT_THAT(refusal(with("zero")),
              HasSubstr("1/n is 0 in whole numbers, as in C; for a float, write 1*1.0/n"));
  EXPECT_THAT(refusal(with("t%2")), HasSubstr("this takes whole numbers"));
  EXPECT_THAT(refusal(with("t/0")), HasSubstr("not a finite number"));
  EXPECT_THAT(refusal(with("1", "0.5*64")), HasSubstr("not a whole number"));
}

TEST_F(OwnKeys, StepsShareTheVariablesOfOneSourceHoweverItsPathIsSpelled) {
  scratch_.write("scale.cu", std::string(kScale) + R"(__device__ float factor;
    __global__ void set() { factor = 2; }
    __global__ void use(float* out, const float* in, float) { out[threadIdx.x] = factor * in[threadIdx.x]; })");
  const Report report = trace(R"({"variants": [{"kernel": "scale"},
      {"steps": [{"kernel": "set", "args": [], "source": "./scale.cu"}, {"kernel": "use"}]}, {"kernel": "use"}]})");
  EXPECT_EQ(report.rows.at(1).status, Status::ok);
  EXPECT_THAT(report.rows.at(2).note, HasSubstr("it reads factor, which nothing sets"));
}

TEST_F(OwnKeys, AStepMayWriteAConstantTableThroughItsPointer) {
  scratch_.write("scale.cu", std::string(kScale) + R"(template <class T> __constant__ T table[32];
    __global__ void use(float* out) { out[threadIdx.x] = table<float>[threadIdx.x]; })");
  expect_all_ok(
      trace(R"({"buffers": {"t": {"dtype": "f32", "count": 32, "role": "scratch", "symbol": "::table"}},
      "variants": [{"kernel": "scale"}, {"steps": [{"kernel": "scale", "args": ["t", "in", 2]}, {"kernel": "use", "args": ["out"]}]}]})"));
}

TEST_F(OwnKeys, AStepMayFollowAnAddressThatAnEarlierOneLeft) {
  scratch_.write("scale.cu", std::string(kScale) + R"(
    #include <cuda.h>
    using Word = unsigned long long;
    struct Pair { const float* each[2]; };
    __global__ void store(Word* slot, const float* in) { *slot = Word(in); }
    __global__ void exchange(Word* slot, const float* in) { if (threadIdx.x == 0) atomicExch(slot, Word(in)); }
    __global__ void choose(Word* slot, const __grid_constant__ Pair pair) { *slot = Word(pair.each[blockIdx.x]); }
    __global__ void follow(float* out, const Word* slot) { out[threadIdx.x] = 2 * ((float*)*slot)[threadIdx.x]; }

    __global__ void copy_map(Word* slot, const CUtensorMap* map) { slot[threadIdx.x % 16] = ((Word*)map)[threadIdx.x % 16]; }
    __global__ void follow_map(const Word* slot, const float* in) {
      __shared__ __align__(128) float tile[32];
      tile[threadIdx.x] = 2 * in[threadIdx.x];
      asm volatile("fence.proxy.async;" ::: "memory");
      __syncthreads();
      if (threadIdx.x == 0)
        asm volatile("cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [%0, {0}], [%1];"
                     "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;"
                     :: "l"(slot), "r"(unsigned(__cvta_generic_to_shared(tile))) : "memory");
    })");
  expect_all_ok(trace(R"({"buffers": {"slot": {"dtype": "u64", "count": 16, "role": "scratch"}}, "variants": [
      {"kernel": "scale"},
      {"name": "stored", "before": [{"kernel": "store", "args": ["slot", "in"]}],
       "kernel": "follow", "args": ["out", "slot"]},
      {"name": "exchanged", "before": [{"kernel": "exchange", "args": ["slot", "in"]}],
       "kernel": "follow", "args": ["out", "slot"]},
      {"name": "chosen", "before": [{"kernel": "choose", "args": ["slot", {"struct": ["in", "in"]}]}],
       "kernel": "follow", "args": ["out", "slot"]},
      {"name": "mapped", "kernel": "follow_map", "args": ["slot", "in"],
       "before": [{"kernel": "copy_map", "args": ["slot", {"tensor_map": "out", "shape": [32], "box": [32]}]}]}]})"));
}

TEST_F(OwnKeys, AVariantsArchitectureReplacesItsBenchmarks) {
  scratch_.write("scale.cu", std::string("#define STRIDE (__CUDA_ARCH__ == 800 ? 2 : 1)") + kScale);
  const Report report =
      trace(R"({"flags": "-arch=sm_90", "variants": [{"kernel": "scale", "flags": "-arch=sm_80"}]})");
  EXPECT_EQ(report.rows.at(0).figures["global_load_sectors"], 8);
}

TEST_F(OwnKeys, SamplesOfACompactionAreNotCompared) {
  scratch_.write("scale.cu", R"(__global__ void scale(unsigned* out, unsigned* cursor) {
    out[atomicAdd(cursor, 1)] = blockIdx.x * blockDim.x + threadIdx.x; })");
  const Report report =
      results_of({"trace", "--blocks", "4", "--config", config(R"({"grid": 64, "args": ["out", "in"],
      "buffers": {"in": {"dtype": "u32", "role": "scratch", "init": 0}, "out": {"dtype": "u32", "count": 2048}},
      "variants": [{"kernel": "scale"}, {"kernel": "scale", "name": "wide", "grid": 32, "block": 64}]})")});
  EXPECT_THAT(report.rows.at(1).note, HasSubstr("none was compared"));
}

TEST_F(OwnKeys, DerivedParametersComeInAnyOrderAndAfterTheCondition) {
  EXPECT_THAT(
      points(R"({"params": {"parts": [0, 1, 2, 3]}, "let": {"a": "b*parts", "b": "32/parts"}, "block": "a",
                         "where": "parts > 0 && a == 32"})"),
      ElementsAre("parts=1", "parts=2"));
  expect_refusals(R"({{"params": {{"n": 1}}, {}}})",
                  {{R"("let": {"a": "b", "b": "a+1"})", "it depends on itself: a needs b needs a"},
                   {R"("let": {"a": "m"})", "let.a: column 1 of 'm': unknown name"},
                   {R"("let": {"n": 2})", R"("params" has this name too)"},
                   {R"("let": {"in": 2})", "a parameter has this name too"},
                   {R"("where": "n > 1")", "where: it holds at none of the points"}});
}

TEST_F(OwnKeys, TemplateArgumentsFollowASweepAndOneMayFail) {
  scratch_.write("scale.cu",
                 R"(template <class T, int kStride> __global__ void scale(T* out, const T* in, float) {
    static_assert(kStride < 8, "too far"); out[threadIdx.x] = in[threadIdx.x * kStride]; })");
  const Report report = trace(
      R"({"params": {"half": [1, 2, 4], "T": "f32"}, "variants": [{"kernel": "scale<{T}, {2*half}>"}]})");
  ASSERT_EQ(report.rows.size(), 3U);
  EXPECT_EQ(report.rows[0].variant, "scale<{T}, {2*half}>");
  EXPECT_EQ(report.rows[0].figures["global_load_sectors"], 8);
  EXPECT_EQ(report.rows[1].figures["global_load_sectors"], 16);
  EXPECT_THAT(report.rows[2].note, HasSubstr("too far"));
  expect_refusals(R"({{"variants": [{{"kernel": "{}"}}]}})",
                  {{"scale<{tile}>", "unknown name 'tile'"},
                   {"scale<{1>", "never closed"},
                   {"scale<float, half_tile>", "put a parameter in braces"}});
}

TEST_F(OwnKeys, AKernelMayShareItsNameWithALibrarysFunction) {
  scratch_.write("scale.cu", R"(namespace library { template <class T> void scale(T); }
    using namespace library;
    __global__ void scale(float* out, const float* in, float) { out[threadIdx.x] = in[threadIdx.x]; })");
  expect_all_ok(trace(R"({"variants": [{"kernel": "scale"}, {"kernel": "::scale"}]})"));
}

TEST_F(OwnKeys, TemplateArgumentsMayCombineFlags) {
  scratch_.write("scale.cu", R"(enum { kTwice = 2, kFourTimes = 4 };
    template <int kStride, bool> __global__ void scale(float* out, const float* in, float) {
    out[threadIdx.x] = in[threadIdx.x * kStride]; })");
  const Report report = trace(R"({"variants": [{"kernel": "scale<(kTwice | kFourTimes) & ~2, !false>"}]})");
  EXPECT_EQ(report.rows.at(0).figures["global_load_sectors"], 16);
}

TEST_F(OwnKeys, ATemplateWithSeveralInstancesNeedsItsArguments) {
  scratch_.write("scale.cu", R"(template <int> __global__ void scale(float*, const float*, float) {}
    void host() { scale<1><<<1, 1>>>(0, 0, 0); scale<2><<<1, 1>>>(0, 0, 0); })");
  EXPECT_THAT(refusal("{}"),
              AllOf(HasSubstr("has several instances"), HasSubstr("scale<1>"), HasSubstr("scale<2>")));
}

TEST_F(OwnKeys, AnInstanceThatCppCannotSpellGoesByItsSymbol) {
  scratch_.write("scale.cu", R"(
    template <class Op> __global__ void scale(float* out, const float* in, Op op) { out[threadIdx.x] = op(in[threadIdx.x]); }
    void host() { scale<<<1, 1>>>(0, 0, [] __device__(float x) { return -x; }); })");
  expect_all_ok(trace(R"({"flags": "--extended-lambda", "args": ["out", "in", {}]})"));
}

TEST_F(OwnKeys, AnInstanceWithAVeryLongSymbolGoesByItsTemplatesName) {
  const std::string tag(1100, 'T');
  scratch_.write("scale.cu", "struct " + tag + R"( {};
    namespace deep { template <class> __global__ void scale(float* out, const float* in, float) {
      out[threadIdx.x] = in[threadIdx.x]; } }
    void host() { deep::scale<)" +
                                 tag + "><<<1, 1>>>(0, 0, 0); }");
  expect_all_ok(trace(R"({"variants": [{"kernel": "deep::scale"}]})"));
  EXPECT_EQ(kernel_name("_ZN4deep5scaleI1100" + tag + "EEvPfPKff"), "deep::scale<...>");
  EXPECT_EQ(kernel_name("_Z5scale1100" + tag), "scale");
}

TEST_F(OwnKeys, TheBlockIsThatWhichTheKernelRequires) {
  const Report report =
      trace(fmt::format(R"({{"source": "{}", "block": null, "args": ["out"], "variants": [{{"kernel": "k"}}],
      "buffers": {{"in": null, "out": {{"dtype": "u32", "count": 96}}}}}})",
                        scratch_.write("k.ptx", R"(.version 8.0
      .target sm_80
      .address_size 64
      .entry k(.param .u64 out) .reqntid 96 {
      .reg .b64 %a; .reg .b32 %t; ld.param.u64 %a, [out]; mov.u32 %t, %tid.x;
      mad.wide.u32 %a, %t, 4, %a; st.global.u32 [%a], %t; ret; })")));
  expect_all_ok(report);
  EXPECT_THAT(refusal(R"({"block": null})"), HasSubstr(R"(add the key "block")"));
}

TEST_F(OwnKeys, AWrongArgumentListShowsTheSignature) {
  EXPECT_THAT(refusal(R"({"args": ["out", "in"]})"),
              HasSubstr("Its signature is scale(float*, float const*, float)"));
  scratch_.write("scale.cu", R"(extern "C" __global__ void scale(float* out, const int* in, bool) {})");
  EXPECT_THAT(refusal("{}"), HasSubstr("That is argument 3 of scale(float*, int*, bool)"));
}

TEST_F(OwnKeys, TheCardsOwnArchitectureIsTheDefault) {
  scratch_.write("scale.cu", R"(__global__ void scale(float* out, const float*, float) {
    #ifdef __CUDA_ARCH_FEAT_SM90_ALL
      out[threadIdx.x] = 1;
    #else
      out[threadIdx.x] = __CUDA_ARCH__;
    #endif
    })");
  const Report report = trace(R"({"variants": [{"kernel": "scale"},
      {"kernel": "scale", "name": "plain", "flags": ["-arch", "sm_90"]},
      {"kernel": "scale", "name": "older", "flags": ["-gencode=arch=compute_75,code=sm_75", "-gencode", "arch=compute_80,code=sm_80"]}]})");
  EXPECT_THAT(report.row("plain").note, HasSubstr("is 900, expected 1"));
  EXPECT_THAT(report.row("older").note, HasSubstr("is 800, expected 1"));
  EXPECT_THAT(refusal(R"({"flags": ["-arch=hopper"]})"), HasSubstr("needs an architecture such as sm_90a"));
}

TEST_F(OwnKeys, MistakesInStepsAreNamed) {
  expect_refusals(
      R"({{"variants": [{{{}}}]}})",
      {{R"("steps": [])", "steps: the list is empty"},
       {R"("kernel": "scale", "steps": [{"kernel": "scale"}])", R"(either "kernel" or "steps")"},
       {R"("steps": [{"grid": 1}])", R"(steps[0]: a step has a "kernel")"},
       {R"("steps": [{"kernel": "scale", "probe": true}])", "unknown key 'probe'"},
       {R"("kernel": "scale", "before": [{"fill": "outt"}])",
        "before[0].fill: unknown buffer 'outt'; did you mean 'out'?"},
       {R"("kernel": "scale", "after": [{"fill": "in"}])", "'in' must come back unchanged"},
       {R"("kernel": "scale", "before": [{"fill": "out", "value": 1e99}])", "f32, which cannot hold"},
       {R"("kernel": "scale", "before": [{"fill": "out+8", "count": 25}])", "use 1 to 24"},
       {R"("steps": [{"copy": "in", "to": "out"}])", R"(give the step a "count")"},
       {R"("kernel": "scale", "after": [{"copy": "out+8", "to": "out"}])", "overlaps its own source"},
       {R"("kernel": "scale", "grid": 3, "cluster": 2)", "does not divide the grid"},
       {R"("kernel": "scale", "grid": 32, "cluster": 32)", "limit of 16"}});
}

TEST_F(OwnKeys, AnOffsetStaysInItsBuffer) {
  expect_refusals(R"({{"args": ["out", "{}", 2]}})",
                  {{"in+257", "args[1]: the offset 257 is past the end of 'in'"},
                   {"in+256", "args[1]: the offset 256 is past the end of 'in'"},
                   {"in-1", "before the start"},
                   {"inn+1", "did you mean 'in'?"}});
}

TEST_F(OwnKeys, EveryBufferMustBeUsedAndEverySymbolExist) {
  scratch_.write(
      "scale.cu",
      std::string(kScale) +
          "__constant__ float taps[8]; namespace a { __device__ int x; } namespace b { __device__ int x; }");
  expect_refusals(
      R"({{"buffers": {{"more": {{"dtype": "f32", "role": "in", {}}}}}}})",
      {{R"("count": 8)", "buffers.more: nothing uses this buffer"},
       {R"("count": 8, "symbol": "taps")", "no variant's kernel reaches the variable taps"},
       {R"("count": 8, "symbol": "tapz")", "more.symbol: unknown symbol 'tapz'; did you mean 'taps'?"},
       {R"("count": 9, "symbol": "taps")", R"(make its "count" at most 8)"},
       {R"("count": 1, "symbol": "x")", "choose from: a::x, b::x"},
       {R"("count": 8, "symbol": "taps", "memory": "pinned")", "lies on the card"},
       {R"("count": 8, "memory": "managed")", "Choose from: device, pinned"}});
}

TEST_F(OwnKeys, ATensorMapIsHeldToTheDriversRules) {
  scratch_.write(
      "scale.cu",
      "#include <cuda.h>\n__global__ void scale(float*, const __grid_constant__ CUtensorMap, float) {}");
  expect_refusals(
      R"({{"args": ["out", {{{}}}, 2]}})",
      {{R"("tensor_map": "in", "shape": [16, 17], "box": [4, 4])",
        "reaches over 272 elements, and 'in' has 256"},
       {R"("tensor_map": "in", "shape": [15, 4], "box": [4, 4])",
        "shape[0]: this gives the next axis a stride of 60 bytes"},
       {R"("tensor_map": "in", "shape": [16, 4], "box": [3, 4])", "box[0]: a row of the box has 12 bytes"},
       {R"("tensor_map": "in", "shape": [16, 4], "box": [16, 4], "swizzle": 32)", "use 8 elements or fewer"},
       {R"("tensor_map": "in", "shape": [16, 4], "box": [4, 4], "swizzle": 16)",
        "choose from: 0, 32, 64, 128"},
       {R"("tensor_map": "in", "shape": [16, 4], "box": [4, 257])", "use 1 to 256"},
       {R"("tensor_map": "in", "shape": [16, 4], "box": [256, 256])", "make it smaller"},
       {R"("tensor_map": "in", "shape": [16, 4], "box": [4])", "each of the shape's 2 axes"},
       {R"("tensor_map": "in", "shape": [4, 1, 1, 1, 1, 1], "box": [4, 1, 1, 1, 1, 1])", "one to five axes"},
       {R"("tensor_map": "in+1", "shape": [16], "box": [4])", "the offset is 4 bytes"}});
  EXPECT_THAT(refusal("{}"), HasSubstr("the kernel takes a CUtensorMap here"));
}

TEST_F(OwnKeys, AnInitMayBeANumberOrARangeOfReals) {
  scratch_.write("threes.bin", raw(std::vector<float>(32, 3)));
  expect_all_ok(trace(R"({"buffers": {"in": {"init": 1.5}, "out": {"expected": "threes.bin"}}})"));
  const Row row = trace(R"({"params": {"top": 10.5}, "buffers": {"in": {"init": "10.25..top"}}})").rows.at(0);
  ASSERT_EQ(row.outputs.at(0).elements.size(), 8U);
  for (const auto& [index, value] : row.outputs[0].elements)
    EXPECT_THAT(value, AllOf(::testing::Gt(20.5), ::testing::Lt(21)));
  expect_refusals(R"({{"buffers": {{"in": {{{}}}}}}})",
                  {{R"("init": "2.0..1.0")", "the range 2..1 is empty"},
                   {R"("init": "0.5..2", "dtype": "u8")", "u8 cannot hold the range 0.5..2"},
                   {R"("init": "0..1e3", "dtype": "e4m3")", "e4m3 cannot hold"},
                   {R"("init": -1, "dtype": "u8")", "u8, which cannot hold -1"},
                   {R"("init": "ones")", R"(An init is "random", "zero", a number)"}});
}

TEST_F(OwnKeys, ANumpyFileMustHoldWhatItsBufferDoes) {
  const std::string elements = raw(std::vector<float>(256, 1.5F));
  scratch_.write("in.npy", npy("<f4", "False", "(16, 16)", elements));
  scratch_.write("out.npy", npy("<f4", "True", "(32,)", raw(std::vector<float>(32, 3)), 2));
  expect_all_ok(trace(R"({"buffers": {"in": {"init": "in.npy"}, "out": {"expected": "out.npy"}}})"));

  for (const auto& [file, message] :
       Cases{{npy("<f8", "False", "(128,)", elements), "it holds f64 ('<f8'), and the buffer f32"},
             {npy("<i4", "False", "(256,)", elements), "array.astype('<f4')"},
             {npy(">f4", "False", "(256,)", elements), "big-endian"},
             {npy("<f4", "True", "(16, 16)", elements), "Fortran order"},
             {npy("<f4", "False", "(16, 8)", elements), "128 elements, of shape (16, 8)"},
             {npy("<f4", "False", "(256,)", elements.substr(4)), "is it cut off?"},
             {npy("<f4", "False", "(256,)", "").substr(0, 30), "header is damaged"},
             {elements, "it is no .npy file"}}) {
    scratch_.write("in.npy", file);
    EXPECT_THAT(refusal(R"({"buffers": {"in": {"init": {"file": "in.npy"}}}})"),
                AllOf(HasSubstr("in.init.file"), HasSubstr(message)));
  }
}

}  // namespace
}  // namespace gpumem::testing

#include "trace/fixture.hpp"
#include "trace/kernels/formulas.cuh"
#include "util/error.hpp"

namespace gpumem::trace {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class TraceLanguage : public TraceTest {
 protected:
  static constexpr size_t kThreads = 200;

  TraceLanguage() : TraceTest("language") {}

  // What the kernel and what the host make of the same operands.
  template <class T>
  std::pair<std::vector<T>, std::vector<T>> both(const std::string& kernel, void (*on_host)(T*, T, T),
                                                 T (*draw)(uint64_t)) {
    std::vector<T> a, b, expected(kThreads * formulas::kCount);
    for (size_t i = 0; i < kThreads; ++i) {
      on_host(&expected[i * formulas::kCount], a.emplace_back(draw(hash(2, i))),
              b.emplace_back(draw(hash(3, i))));
    }
    const BufferId out = zeros<T>(expected.size());
    run(kernel, {1}, {kThreads}, {out, buffer(a), buffer(b)});
    return {read<T>(out), expected};
  }

  template <class T>
  void check_integers(const std::string& type) {
    const auto [actual, expected] =
        both<T>("integer_formulas<" + type + ">", formulas::of_integers<T>,
                [](uint64_t noise) { return static_cast<T>(sign_extend(noise >> 8, 1 + noise % 64)); });
    EXPECT_EQ(actual, expected) << type;
  }

  template <class T>
  void check_floats(const std::string& type, double tolerance) {
    const auto [actual, expected] =
        both<T>("float_formulas<" + type + ">", formulas::of_floats<T>, [](uint64_t noise) {
          return static_cast<T>(5 * element_value(DType::f64, random_float(DType::f64, noise)));
        });
    for (size_t i = 0; i < expected.size(); ++i) {
      ASSERT_NEAR(actual[i], expected[i], tolerance * std::max<double>(1, std::abs(expected[i])))
          << type << " formula " << i % formulas::kCount;
    }
  }
};

TEST_F(TraceLanguage, IntegersAgreeWithTheHost) {
  check_integers<int8_t>("signed char");
  check_integers<int16_t>("short");
  check_integers<uint16_t>("unsigned short");
  check_integers<int32_t>("int");
  check_integers<uint32_t>("unsigned int");
  check_integers<int64_t>("long");
  check_integers<uint64_t>("unsigned long");
}

TEST_F(TraceLanguage, TheMathLibraryAgreesWithTheHost) {
  check_floats<float>("float", 2e-6);
  check_floats<double>("double", 4e-15);
}

TEST_F(TraceLanguage, HalfPrecision) {
  const std::vector<float> a = random<float>(64), b = random<float>(64);
  std::vector<float> expected(a.size());
  for (size_t i = 0; i < a.size(); ++i) expected[i] = std::max(a[i] * b[i] + a[i], b[i]) / 2;
  for (const char* kernel : {"halves", "bfloats"}) {
    const BufferId out = zeros<float>(64);
    run(kernel, {1}, {32}, {out, buffer(a), buffer(b)});
    EXPECT_EQ(read<float>(out), expected) << kernel;
  }
}

TEST_F(TraceLanguage, LoopsAndSwitchesDiverge) {
  const BufferId out = zeros<int>(50);
  run("collatz", {1}, {50}, {out});
  for (int start = 1; start <= 50; ++start) {
    int steps = 0;
    for (int n = start; n != 1; ++steps) n = n % 2 == 0 ? n / 2 : 3 * n + 1;
    EXPECT_EQ(read<int>(out)[start - 1], steps);
  }
}

TEST_F(TraceLanguage, Recursion) {
  const BufferId out = zeros<int>(14);
  run("recursive", {1}, {14}, {out});
  EXPECT_EQ(read<int>(out), (std::vector{0, 1, 1, 2, 3, 5, 8, 13, 21, 34, 55, 89, 0, 1}));
}

TEST_F(TraceLanguage, FunctionPointersAndGenericAddresses) {
  const BufferId out = zeros<double>(32);
  run("through_pointers", {1}, {32}, {out, zeros<int>(32)});
  for (int t = 0; t < 32; ++t) EXPECT_EQ(read<double>(out)[t], (t % 2 == 0 ? 4 : -2) * (t + 0.25) + 102);
}

TEST_F(TraceLanguage, VariablesAndStructParameters) {
  struct Arguments {
    char tag;
    Address out;
    std::array<int16_t, 6> offsets;
  };
  const BufferId out = zeros<float>(6);
  Argument argument(Arguments{1, 0, {-100, 200, 300, 400, 500, 600}});
  argument.holes.push_back({offsetof(Arguments, out), Slice{out}});
  run("variables", {1}, {6}, {argument});
  EXPECT_EQ(read<float>(out), (std::vector<float>{-78, 229, 324.5, 431, 522, 629}));
}

TEST_F(TraceLanguage, LocalArrays) {
  std::vector<int> rows = random<int>(40 * 13);
  const BufferId sorted = buffer(rows);
  run("sort_in_local_memory", {1}, {40}, {sorted, 13});
  for (auto row = rows.begin(); row != rows.end(); row += 13) std::sort(row, row + 13);
  EXPECT_EQ(read<int>(sorted), rows);
}

TEST_F(TraceLanguage, PrintfAndAssertMayStayIn) {
  const BufferId ticks = zeros<int64_t>(8);
  run("talkative", {1}, {8}, {ticks, 8});
  EXPECT_THAT(read<int64_t>(ticks), testing::Each(testing::Gt(0)));
  EXPECT_THAT(
      attempt("talkative", {1}, {8}, {ticks, 5}).failure,
      AllOf(HasSubstr("language.cu:"), HasSubstr("thread (5,0,0) of block (0,0,0) fails an assertion")));
}

TEST_F(TraceLanguage, AnUncoveredInstructionMattersOnlyWhereItIsReached) {
  const BufferId out = zeros<float>(1);
  run("fetch", {1}, {1}, {out, uint64_t{0}, 0});
  EXPECT_EQ(read<float>(out)[0], 1);
  const auto fetch = [&] { attempt("fetch", {1}, {1}, {out, uint64_t{0}, 1}); };
  EXPECT_THAT(fetch,
              testing::ThrowsMessage<Unsupported>(AllOf(HasSubstr("tex.2d"), HasSubstr("at language.cu:"))));
}

}  // namespace
}  // namespace gpumem::trace

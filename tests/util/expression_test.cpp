#include "util/expression.hpp"

#include "support/errors.hpp"

namespace gpumem {
namespace {

// The compiler is the reference.
#pragma GCC diagnostic ignored "-Wparentheses"
#define EXPECT_AS_IN_C(...) \
  EXPECT_EQ(evaluate(#__VA_ARGS__, {{"a", a}, {"b", b}}), static_cast<int64_t>(__VA_ARGS__)) << a << " " << b

std::string repeated(const std::string& piece, int times) {
  std::string text;
  for (int i = 0; i < times; ++i) text += piece;
  return text;
}

TEST(Expression, OperatorsBindAsInC) {
  for (const int64_t a : {-7, 0, 1, 5, 40}) {
    for (const int64_t b : {1, 2, 5}) {
      EXPECT_AS_IN_C(a - b - 3 + a * b / 2 % 7);
      EXPECT_AS_IN_C(a / b * 100 + a % b);
      EXPECT_AS_IN_C(a + 1 << b + 1 >> 1);
      EXPECT_AS_IN_C(a | b ^ 0x1F & a + 010 | 0b1000000);
      EXPECT_AS_IN_C(a<b == b >= 2 & a <= 1 != a> b << 1);  // NOLINT(bugprone-chained-comparison)
      EXPECT_AS_IN_C(a || b - 1 && b - 2 | 0);
      EXPECT_AS_IN_C(a && b);
      EXPECT_AS_IN_C(-a * ~b + !a - +b - -(a + b));
      EXPECT_AS_IN_C(a < 0 ? b : a ? b > 1 ? 10 : 20 : 30 + b);
    }
  }
  EXPECT_EQ(evaluate("min(3, max(-1, -2)) * 10 + max(1 ? 2 : 3, 0)"), -8);
}

TEST(Expression, SkippedOperandsCannotFail) {
  EXPECT_EQ(evaluate("0 && 1/0"), 0);
  EXPECT_EQ(evaluate("7 || 1/0"), 1);
  EXPECT_EQ(evaluate("(1 ? 5 : 1/0) + (0 ? 1/0 : 6)"), 11);
}

TEST(Expression, IsEvaluatedAgainAndKnowsItsVariables) {
  const Expression blocks("(n+639)/640", {"tile", "n"});
  EXPECT_EQ(blocks.evaluate(std::vector<int64_t>{0, 640}), 1);
  EXPECT_EQ(blocks.evaluate(std::vector<int64_t>{0, 641}), 2);
  EXPECT_TRUE(blocks.uses("n"));
  EXPECT_FALSE(blocks.uses("tile"));
}

TEST(Expression, SyntaxErrorsGiveColumnAndCause) {
  const Variables lane{{"lane", 3}};
  EXPECT_REJECTED(evaluate("2*lnae", lane),
                  "column 3 of '2*lnae': unknown name 'lnae'; did you mean 'lane'?");
  EXPECT_REJECTED(evaluate("threadIdx.x", lane), "unknown name 'threadIdx.x'");
  EXPECT_REJECTED(evaluate("lane*", lane), "column 6 of 'lane*': expected a number, a name or '('");
  EXPECT_REJECTED(evaluate(""), "the expression ends");
  EXPECT_REJECTED(evaluate("(1"), "column 3 of '(1': expected ')'");
  EXPECT_REJECTED(evaluate("1)"), "closes nothing");
  EXPECT_REJECTED(evaluate("1 ? 2"), "expected ':'");
  EXPECT_REJECTED(evaluate("lane = 2", lane), "expected an operator, not '='");
  EXPECT_REJECTED(evaluate("--lane", lane), "would change a variable");
  EXPECT_REJECTED(evaluate("min(1)"), "expected ','");
  for (const char* number : {"1.5", "31u", "0x", "09", "2lane"}) {
    EXPECT_REJECTED(evaluate(number), "not a whole number");
  }
}

TEST(Expression, ArithmeticIsChecked) {
  EXPECT_REJECTED(evaluate("8/(n-3)", {{"n", 3}, {"m", 1}}),
                  "column 2 of '8/(n-3)': division by zero where n=3");
  EXPECT_REJECTED(evaluate("1%0"), "division by zero");
  EXPECT_REJECTED(evaluate("1<<64"), "outside 0 to 63");
  EXPECT_REJECTED(evaluate("1>>-1"), "outside 0 to 63");
  EXPECT_REJECTED(evaluate("9223372036854775808"), "does not fit");
  for (const char* text : {"1<<63", "big+1", "-big-2", "big*2", "-(-big-1)", "(-big-1)/-1", "(-big-1)%-1"}) {
    EXPECT_REJECTED(evaluate(text, {{"big", INT64_MAX}}), "overflows");
  }
}

TEST(Expression, LengthAndNestingAreLimited) {
  EXPECT_EQ(evaluate("1" + repeated("+1", 2047)), 2048);
  EXPECT_EQ(evaluate(repeated("1+(", 64) + "1" + repeated(")", 64)), 65);
  EXPECT_REJECTED(evaluate("1" + repeated("+1", 2048)), "longer than 4096");
  for (const char* opening : {"(", "~", "1?", "0?0:", "min("}) {
    EXPECT_REJECTED(evaluate(repeated(opening, 1000)), "nested more than 64 deep");
  }
}

}  // namespace
}  // namespace gpumem

#include "experiment/elements.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <set>

#include "executor/host_memory.hpp"
#include "experiment/dtype.hpp"

namespace gpumem {
namespace {

TEST(Elements, EveryHalfSurvivesTheRoundTrip) {
  for (uint64_t bits = 0; bits < 0x10000; ++bits) {
    if (std::isnan(half_value(bits))) continue;
    ASSERT_EQ(half_bits(half_value(bits)), bits);
  }
  EXPECT_EQ(half_value(0x3C00), 1.0F);
  EXPECT_EQ(half_value(0x0001), 0x1p-24F);
  EXPECT_EQ(half_bits(2049.0F), half_bits(2048.0F));  // a tie goes to the even one
  EXPECT_EQ(half_bits(65520.0F), 0x7C00U);
}

TEST(Elements, EveryFp8RoundsToTheNearestEvenOne) {
  for (const auto& [type, largest] : {std::pair(DType::e4m3, 0x7E), {DType::e5m2, 0x7B}}) {
    for (int bits = 0; bits < largest; ++bits) {
      const double low = element_value(type, bits), high = element_value(type, bits + 1);
      ASSERT_EQ(float_bits(type, -low), 0x80U + bits);
      ASSERT_EQ(float_bits(type, (low + high) / 2), (bits + 1U) / 2 * 2);
      ASSERT_EQ(float_bits(type, 0.49 * low + 0.51 * high), bits + 1U);
    }
  }
  EXPECT_EQ(element_value(DType::e4m3, 0x7E), 448);
  EXPECT_EQ(element_value(DType::e4m3, 1), 0x1p-9);
  EXPECT_EQ(element_value(DType::e5m2, 0x7B), 57344);
  EXPECT_EQ(element_value(DType::e5m2, 1), 0x1p-16);
  EXPECT_TRUE(std::isnan(element_value(DType::e4m3, float_bits(DType::e4m3, 480))));
  EXPECT_TRUE(std::isinf(element_value(DType::e5m2, float_bits(DType::e5m2, 1e6))));
}

TEST(Elements, RandomFloatsSpreadOverMinusOneToOne) {
  HostMemory memory(1 << 20);
  for (const DType type : {DType::f16, DType::bf16, DType::f32, DType::f64}) {
    const Region array{memory.reserve(1 << 20), 20'000 * size_of(type)};
    memory.fill(array, {.type = type, .seed = 7});
    std::set<double> values;
    for (uint64_t i = 0; i < 20'000; ++i) values.insert(element_at(type, array, i));
    EXPECT_GE(*values.begin(), -1.0);
    EXPECT_LT(*values.begin(), -0.99);
    EXPECT_GT(*values.rbegin(), 0.99);
    EXPECT_LT(*values.rbegin(), 1.0);
    EXPECT_GT(values.size(), 500U) << name_of(type);
  }
}

TEST(Elements, IntegersStayInTheirRangeInAnyType) {
  HostMemory memory(1 << 20);
  for (const DType type : {DType::i8, DType::i32, DType::i64, DType::f16, DType::f32}) {
    const Region array{memory.reserve(1 << 20), 999 * size_of(type)};
    memory.fill(array, {Pattern::Kind::integers, type, 7, -2, 5});
    std::set<double> values;
    for (uint64_t i = 0; i < 999; ++i) values.insert(element_at(type, array, i));
    EXPECT_EQ(values, (std::set<double>{-2, -1, 0, 1, 2})) << name_of(type);
  }
}

TEST(Elements, AnUnalignedRegionIsFilledAndComparedToTheByte) {
  HostMemory memory(4096);
  const Address start = memory.reserve(4096);
  const Pattern ones{.kind = Pattern::Kind::byte, .low = 1};
  memory.fill({start, 24}, {.kind = Pattern::Kind::byte});
  memory.fill({start + 3, 14}, ones);
  EXPECT_EQ(memory.read({start, 24}), std::string(3, 0) + std::string(14, 1) + std::string(7, 0));
  EXPECT_EQ(memory.first_difference({start + 3, 14}, ones), std::nullopt);
  EXPECT_EQ(memory.first_difference({start + 3, 15}, ones), 14U);
  EXPECT_EQ(memory.first_difference({start + 2, 2}, ones), 0U);
}

}  // namespace
}  // namespace gpumem

#include "util/unicode.hpp"

#include <gtest/gtest.h>

namespace gpumem {
namespace {

TEST(Unicode, WidthIsInColumns) {
  EXPECT_EQ(width_of(""), 0U);
  EXPECT_EQ(width_of("größe µs"), 8U);
  EXPECT_EQ(width_of("転置 a"), 6U);
  EXPECT_EQ(width_of("cafe\u0301"), 4U);
  EXPECT_EQ(width_of("👩\u200D💻"), 2U);
  EXPECT_LE(width_of("caf\xE9"), 4U);
}

TEST(Unicode, EveryMarkedEncodingGivesTheSameText) {
  using namespace std::string_literals;
  for (const std::string& bytes : {"aé"s,
                                   "\xEF\xBB\xBF"
                                   "aé"s,
                                   "\xFF\xFE"
                                   "a\0\xE9\0"s,
                                   "\xFE\xFF\0a\0\xE9"s})
    EXPECT_EQ(decoded(bytes), "aé");
  EXPECT_EQ(valid_utf8("caf\xE9!"), "caf\uFFFD!");
}

}  // namespace
}  // namespace gpumem

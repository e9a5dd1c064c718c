#include "util/units.hpp"

#include "support/errors.hpp"

namespace gpumem {
namespace {

TEST(Units, SizesAreReadExactly) {
  EXPECT_EQ(parse_bytes("1000003"), 1000003U);
  EXPECT_EQ(parse_bytes("64MiB"), 64 * kMiB);
  EXPECT_EQ(parse_bytes(" 64 mib "), 64 * kMiB);
  EXPECT_EQ(parse_bytes("1.5GiB"), 1536 * kMiB);
  EXPECT_EQ(parse_bytes("2MB"), 2'000'000U);
  EXPECT_EQ(parse_bytes("7B"), 7U);
}

TEST(Units, BadSizesNameTheirCause) {
  EXPECT_REJECTED(parse_bytes("0"), "out of range");
  EXPECT_REJECTED(parse_bytes("-4"), "positive number");
  EXPECT_REJECTED(parse_bytes("64M"), "as in 64MiB");
  EXPECT_REJECTED(parse_bytes("1,5GiB"), "not a size");
  EXPECT_REJECTED(parse_bytes("1.1KiB"), "not a whole number of bytes");
  EXPECT_REJECTED(parse_bytes("18446744073709551617"), "out of range");
  EXPECT_REJECTED(parse_bytes(std::string(100, '9') + "TiB"), "out of range");
  EXPECT_REJECTED(parse_bytes(""), "not a size");
}

TEST(Units, FormattedSizesReadBack) {
  EXPECT_EQ(format_bytes(kGiB), "1GiB");
  for (const uint64_t bytes : {uint64_t{1}, kKiB, 1536 * kMiB, kMiB + 1, kLargestSize}) {
    EXPECT_EQ(parse_bytes(format_bytes(bytes)), bytes);
  }
}

TEST(Units, Shapes) {
  EXPECT_EQ(parse_shape("33X31", "ROWSxCOLS"), (std::vector<uint64_t>{33, 31}));
  EXPECT_EQ(parse_shape("4 x 5", "ROWSxCOLS"), (std::vector<uint64_t>{4, 5}));
  EXPECT_REJECTED(parse_shape("4096", "ROWSxCOLS"), "write ROWSxCOLS");
  EXPECT_REJECTED(parse_shape("4x", "ROWSxCOLS"), "write ROWSxCOLS");
  EXPECT_REJECTED(parse_shape("0x4", "ROWSxCOLS"), "out of range");
  EXPECT_REJECTED(parse_shape("-1x4", "ROWSxCOLS"), "out of range");
  EXPECT_REJECTED(parse_shape("4294967296x4294967296", "ROWSxCOLS"), "too large");
}

}  // namespace
}  // namespace gpumem

#include <fmt/format.h>

#include <cstdio>
#include <random>
#include <set>

#include "model/layout_search.hpp"
#include "support/errors.hpp"
#include "util/expression.hpp"

namespace gpumem::model {
namespace {

using Accesses = std::vector<std::string>;

// Trusts only what a user would paste: the printed index.
void check_printed_index(const Tile& tile, const RatedLayout& rated) {
  const Expression printed(rated.layout.c_index(), {"row", "col"});
  SCOPED_TRACE(printed.text());
  const auto index = [&](int64_t row, int64_t col) { return printed.evaluate(std::array{row, col}); };

  int bits = 0, base = 0, shift = 0;
  const std::optional<std::string> cute = rated.layout.cute_swizzle();
  if (cute) {
    ASSERT_EQ(std::sscanf(cute->c_str(), "Swizzle<%d,%d,%d>", &bits, &base, &shift), 3);
    ASSERT_GE(shift, bits);
  }
  std::set<int64_t> taken;
  for (int64_t row = 0; row < tile.rows; ++row) {
    for (int64_t col = 0; col < tile.cols; ++col) {
      ASSERT_TRUE(taken.insert(index(row, col)).second);
      const int64_t offset = row * rated.layout.pitch + col;
      ASSERT_TRUE(!cute || index(row, col) == (offset ^ (offset >> shift & ((1 << bits) - 1) << base)));
    }
  }
  EXPECT_GE(*taken.begin(), 0);
  EXPECT_LT(static_cast<uint64_t>(*taken.rbegin() * tile.element_bytes), rated.bytes);

  int excess = 0;
  for (const Access& access : tile.accesses) {
    for (const TileRequest& at : access.requests) {
      const auto offset = [&](int lane) -> int64_t {
        if (!has_lane(at.active, lane)) return -1;
        const int64_t first = index(at.row[lane], at.col[lane]);
        for (int i = 1; i < access.width / tile.element_bytes; ++i) {
          EXPECT_EQ(index(at.row[lane], at.col[lane] + i), first + i);
        }
        return first * tile.element_bytes;  // make_request refuses a misaligned one
      };
      excess += cost_of(make_request(Space::shared, access.op, access.width, offset, tile.arch), tile.arch)
                    .excess();
    }
  }
  EXPECT_EQ(rated.excess, excess);
}

LayoutRanking checked(const std::string& shape, DType dtype, const Accesses& accesses,
                      Arch arch = Arch::nvidia) {
  const Tile tile = parse_tile(shape, dtype, accesses, arch);
  LayoutRanking ranking = rank_layouts(tile);
  for (const RatedLayout& rated : ranking.layouts) check_printed_index(tile, rated);
  EXPECT_TRUE(std::ranges::is_sorted(
      ranking.layouts, {}, [](const RatedLayout& rated) { return std::pair(rated.excess, rated.bytes); }));
  return ranking;
}

TEST(Layout, ATransposeIsCuredBySwizzleThenPadding) {
  const LayoutRanking ranking =
      checked("32x32", DType::f32, {"op=store; row=k; col=lane; k=0..31", "row=lane; col=k; k=0..31"});
  ASSERT_EQ(ranking.layouts.size(), 3U);
  EXPECT_EQ(ranking.layouts[0].layout.cute_swizzle(), "Swizzle<5,0,5>");
  EXPECT_EQ(ranking.layouts[1].layout.c_index(), "row*33 + col");
  EXPECT_EQ(ranking.layouts[1].excess, 0);
  EXPECT_EQ(ranking.before->excess, 32 * 31);
  EXPECT_EQ(cost_of(ranking.before->accesses[1].worst).count, 32);
}

TEST(Layout, LdmatrixGetsTheSwizzleThatCutlassUses) {
  const LayoutRanking ranking =
      checked("128x64", DType::f16,
              {"op=store; width=16; row=4*k+lane/8; col=lane%8*8; k=0..31",
               "op=ldmatrix.x4; row=16*i+lane%16; col=16*j+lane/16*8; i=0..7; j=0..3"});
  EXPECT_EQ(ranking.layouts[0].layout.cute_swizzle(), "Swizzle<3,3,3>");
  EXPECT_EQ(ranking.layouts[0].excess, 0);
  EXPECT_EQ(ranking.layouts[1].layout.pitch, 72U);
}

TEST(Layout, AnyShapeTypeAndWidthGivesSoundLayouts) {
  for (const int cols : {4, 6, 16, 24, 33, 48, 96}) {
    for (const DType dtype : {DType::u8, DType::f16, DType::f32, DType::f64}) {
      for (const int vector : {1, 2}) {
        const std::string shape = fmt::format("37x{}", cols);
        SCOPED_TRACE(fmt::format("{} {} {}", shape, name_of(dtype), vector));
        const std::string flat =
            fmt::format("op=store; width={}; n={}; t=32*k+lane; active=t<37*n; row=t/n; col=t%n*{}; k=0..110",
                        vector * size_of(dtype), cols / vector, vector);
        const LayoutRanking ranking =
            checked(shape, dtype, {flat, fmt::format("row=lane+5*i; col=k; i=0..1; k=0..{}", cols - 1)});
        EXPECT_EQ(ranking.before.has_value(), cols % vector == 0);
      }
    }
  }
}

TEST(Layout, EveryLayoutOfARandomTileIsOneToOne) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 60; ++trial) {
    const auto rows = 1 + random() % 70;
    const auto cols = trial % 2 == 0 ? 1 + random() % 70 : 1U << random() % 8;
    const DType dtype = std::array{DType::u8, DType::f16, DType::f32, DType::f64}[random() % 4];
    Accesses accesses(2);
    for (std::string& access : accesses) {
      const std::array steps{random() % 5, random() % 9};
      access = fmt::format("row=(lane*{}+k)%{}; col=(lane*{}+k)%{}; k=0..3", steps[0], rows, steps[1], cols);
    }
    SCOPED_TRACE(trial);
    EXPECT_FALSE(checked(fmt::format("{}x{}", rows, cols), dtype, accesses).layouts.empty());
  }
}

TEST(Layout, CombinesSwizzlesWhereOneIsNotEnough) {
  const LayoutRanking ranking =
      checked("128x32", DType::f32, {"row=lane; col=k; k=0..31", "row=4*lane; col=k; k=0..31"});
  EXPECT_EQ(ranking.layouts[0].excess, 0);
  EXPECT_GT(ranking.layouts[0].layout.swizzles.size(), 1U);
}

TEST(Layout, FollowsTheArchitecture) {
  const Accesses column{"row=lane; col=k; k=0..63"};
  EXPECT_EQ(checked("64x64", DType::f32, column, Arch::cdna3).layouts[0].layout.cute_swizzle(),
            "Swizzle<5,0,6>");
  EXPECT_EQ(checked("64x64", DType::f32, column, Arch::cdna4).layouts[0].layout.cute_swizzle(),
            "Swizzle<6,0,6>");
}

TEST(Layout, LeavesAGoodTileAlone) {
  const LayoutRanking ranking = checked("8x32", DType::f32, {"row=k; col=lane; k=0..7"});
  ASSERT_EQ(ranking.layouts.size(), 1U);
  EXPECT_EQ(ranking.layouts[0].layout.c_index(), "row*32 + col");
}

TEST(Layout, BadAccessesNameTheirCause) {
  const auto parse = [](const std::string& access) {
    return parse_tile("32x34", DType::f32, {access}, Arch::nvidia);
  };
  EXPECT_REJECTED(parse("row=lane"), "access 1: 'col' is missing");
  EXPECT_REJECTED(parse("row=lane; col=0; row=1"), "given twice");
  EXPECT_REJECTED(parse("row=lane; col"), "not NAME=VALUE");
  EXPECT_REJECTED(parse("row=lane; col=k"), "unknown name 'k'");
  EXPECT_REJECTED(parse("row=lane; col=0; widht=16"), "did you mean 'width'?");
  EXPECT_REJECTED(parse("row=lane; col=0; lane=0..3"), "already has a value");
  EXPECT_REJECTED(parse("row=lane; col=k; k=0..34"), "at lane=0, k=34: row 0, col 34 is outside");
  EXPECT_REJECTED(parse("row=lane; col=k; k=3..0"), "is empty");
  EXPECT_REJECTED(parse("row=lane; col=2; width=16"), "misaligned");
  EXPECT_REJECTED(parse("row=lane; col=32; width=16"), "no room");
  EXPECT_REJECTED(parse("row=0; col=0; active=0"), "no lane is ever active");
  EXPECT_REJECTED(parse("row=0; col=0; i=0..999; j=0..999"), "more than 32768 requests");
  EXPECT_REJECTED(parse("row=0; col=0; i=-9223372036854775807-1..9223372036854775807"), "more than 32768");
  EXPECT_REJECTED(parse_tile("1024x1024", {}, {"row=0; col=0"}, Arch::nvidia), "limit of 1 MiB");
  EXPECT_REJECTED(parse_tile("8x8", {}, {"row=0; col=0", "row=0; col=0; width=8"}, Arch::nvidia),
                  "need --dtype");
  EXPECT_REJECTED(parse_tile("8x8", {}, {"op=store; row=0; col=0"}, Arch::gcn), "not known");
}

}  // namespace
}  // namespace gpumem::model

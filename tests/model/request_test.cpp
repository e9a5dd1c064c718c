#include "model/request.hpp"

#include <fstream>
#include <map>
#include <random>
#include <set>

#include "model/bypass.hpp"
#include "model/lane_groups.hpp"
#include "support/errors.hpp"
#include "support/program.hpp"
#include "util/expression.hpp"
#include "util/text.hpp"

namespace gpumem::model {
namespace {

// `bytes` is an expression in `lane`.
Cost cost(const std::string& bytes, int width = 4, Op op = Op::load, Arch arch = Arch::nvidia,
          Space space = Space::shared) {
  const auto offset = [&](int lane) { return evaluate(bytes, {{"lane", lane}}); };
  return cost_of(make_request(space, op, width, offset, arch), arch);
}

Cost cost_in(Space space, const std::string& bytes, int width = 4) {
  return cost(bytes, width, Op::load, Arch::nvidia, space);
}

// The cells of each line of a table in tests/data, without its heading.
std::vector<std::vector<std::string>> measured(const std::string& name) {
  std::ifstream file(testing::source_path("tests/data/" + name));
  std::vector<std::vector<std::string>> rows;
  for (std::string line; std::getline(file, line);) rows.push_back(split(line, ','));
  return {rows.begin() + 1, rows.end()};
}

Request request_at(const std::string& offsets, Op op, int width, Space space = Space::shared) {
  const std::vector<std::string> by_lane = split(offsets, ' ');
  return make_request(space, op, width, [&](int lane) { return std::stoll(by_lane.at(lane)); });
}

TEST(Cost, MatchesEveryRequestMeasuredOnAnH100) {
  const auto rows = measured("h100-requests.csv");
  for (const std::vector<std::string>& cell : rows) {
    const Request request =
        request_at(cell[3], parse_op(cell[1]), parse_width(cell[2]), parse_space(cell[0]));
    const Cost predicted = cost_of(request);
    EXPECT_EQ(predicted.count, std::stoi(cell[4])) << join(cell, ",");
    if (request.space != Space::shared) continue;
    EXPECT_NEAR(predicted.cycles, std::stod(cell[5]), 0.12 + 1e-9) << join(cell, ",");
  }
  EXPECT_EQ(rows.size(), 1110U);
}

TEST(Cost, MatchesTheAtomicsAndCopiesThroughL1MeasuredOnAnH100) {
  const std::map<std::string, Op> ops{{"add", Op::atomic},      {"max", Op::atomic},
                                      {"exch", Op::atomic},     {"cas", Op::compare_and_swap},
                                      {"increment", Op::store}, {"cp.async.ca", Op::cp_async_ca}};
  const auto rows = measured("h100-atomics-and-copies.csv");
  for (const std::vector<std::string>& cell : rows) {
    Request request = request_at(cell[2], Op::store, parse_width(cell[1]));
    request.op = ops.at(cell[0]);
    EXPECT_EQ(cost_of(request).count, std::stoi(cell[3])) << join(cell, ",");
  }
  EXPECT_EQ(rows.size(), 195U);
}

TEST(Cost, MatchesTheCopiesPastL1MeasuredOnHopper) {
  const auto rows = measured("hopper-bypassing-copies.csv");
  int exact = 0;
  for (const std::vector<std::string>& cell : rows) {
    Request copy = request_at(cell[2], Op::cp_async, 16);
    std::copy_n(request_at(cell[1], Op::load, 16, Space::global).address.begin(), 32, copy.source.begin());
    const Cost predicted = cost_of(copy);
    EXPECT_NEAR(predicted.count, std::stoi(cell[3]), 1) << join(cell, ",");
    exact += predicted.count == std::stoi(cell[3]);
  }
  EXPECT_EQ(rows.size(), 230U);
  EXPECT_GE(exact, 227);  // the others are scattered, and read some sources several times
}

TEST(Cost, MatchesTheGlobalAtomicsTexturesAndCopiesMeasuredOnAnH200) {
  std::map<std::string, int> rows, exact;
  for (const std::vector<std::string>& cell : measured("h200-requests.csv")) {
    const Op op = parse_op(cell[1]);
    Request request =
        request_at(cell[3], op, parse_width(cell[2]), is_copy(op) ? Space::shared : parse_space(cell[0]));
    if (op == Op::cp_async)
      std::copy_n(request_at(cell[4], Op::load, 16, Space::global).address.begin(), 32,
                  request.source.begin());
    const int count = (op == Op::cp_async ? bypassing_copy_sectors(request) : cost_of(request)).count;
    // The card sometimes sends the lanes of scattered atomics that share a sector apart.
    EXPECT_NEAR(count, std::stoi(cell[5]), op == Op::atomic ? 3 : 0) << join(cell, ",");
    ++rows[cell[1]];
    exact[cell[1]] += count == std::stoi(cell[5]);
  }
  EXPECT_EQ(rows, (std::map<std::string, int>{
                      {"atomic", 130}, {"cp.async", 86}, {"cp.async.ca", 12}, {"load", 30}}));
  EXPECT_GE(exact["atomic"], 117);
}

TEST(Cost, OfConstantsIsTwoCyclesForEachWordOfEachAddress) {
  EXPECT_EQ(cost_in(Space::constant, "8").cycles, 2);
  EXPECT_EQ(cost_in(Space::constant, "8").excess(), 0);
  EXPECT_EQ(cost_in(Space::constant, "lane % 4 * 4").cycles, 8);
  EXPECT_EQ(cost_in(Space::constant, "lane * 16", 16).cycles, 256);
}

TEST(Cost, MatchesTheConflictCountersOfAnMi300x) {
  // By width: conflict cycles of 64 reads, at strides that double from the width up to 512 bytes.
  const std::map<int, std::vector<int>> counted{{4, {0, 128, 384, 896, 1920, 3968, 3968, 3968}},
                                                {8, {0, 256, 768, 1792, 3840, 3840, 3840}},
                                                {16, {0, 512, 1536, 3584, 3584, 3584}}};
  for (const auto& [width, conflicts] : counted) {
    for (size_t i = 0; i < conflicts.size(); ++i) {
      const std::string bytes = "lane*" + std::to_string(width << i);
      EXPECT_EQ(64 * cost(bytes, width, Op::load, Arch::cdna3).excess(), conflicts[i])
          << width << " " << bytes;
    }
  }
}

TEST(Cost, PitchDecidesAColumnRead) {
  EXPECT_EQ(cost("4*lane*72").count, 8);
  EXPECT_EQ(cost("4*lane*73").count, 1);
  EXPECT_EQ(cost("4*(lane%16*16 + lane/16)").count, 8);
  EXPECT_EQ(cost("4*(lane%16*17 + lane/16)").count, 2);
  EXPECT_EQ(cost("4*(lane%16*18 + lane/16)").count, 1);
  EXPECT_EQ(cost("2*lane*72", 16, Op::ldmatrix_x4).count, 4);
  EXPECT_EQ(cost("2*lane*64", 16, Op::ldmatrix_x4).count, 32);
}

TEST(Cost, WideLoadsAreServedInGroups) {
  EXPECT_EQ(cost("16*lane", 16).count, 4);
  EXPECT_EQ(cost("16*lane", 16).excess(), 0);
  EXPECT_EQ(cost("16*lane*8", 16).count, 32);
  EXPECT_EQ(cost("16*(lane%4)", 16).count, 4);
  EXPECT_EQ(cost("16*(lane/2%4)", 16).count, 2);
  EXPECT_EQ(cost("16*(lane/2%4)", 16).ideal, 2);
  EXPECT_EQ(cost("16*(lane/2%4)", 16, Op::store).count, 4);
}

TEST(Cost, EmptyGroupsTakeCyclesButAreNoExcess) {
  const std::string bytes = "lane < 8 ? 32*lane : -1";
  const Cost nvidia = cost(bytes, 16);
  EXPECT_EQ(std::tuple(nvidia.count, nvidia.ideal, nvidia.cycles), std::tuple(2, 1, 4));
  const Cost amd = cost(bytes, 16, Op::load, Arch::rdna4);
  EXPECT_EQ(std::tuple(amd.count, amd.ideal, amd.cycles), std::tuple(2, 1, 5));
  EXPECT_EQ(cost("-1").cycles, 0);
}

TEST(Cost, Sectors) {
  EXPECT_EQ(cost_in(Space::global, "4*(lane+1)").count, 5);
  EXPECT_EQ(cost_in(Space::global, "4*(lane+1)").ideal, 4);
  EXPECT_EQ(cost_in(Space::global, "64").ideal, 1);
  EXPECT_EQ(cost_in(Space::local, "64").count, 4);
  EXPECT_EQ(cost_in(Space::local, "64").excess(), 0);
  EXPECT_EQ(cost_in(Space::local, "4*lane").count, 32);
}

TEST(Cost, Amd) {
  EXPECT_EQ(cost("4*lane", 4, Op::load, Arch::evergreen).cycles, 4);
  EXPECT_EQ(cost("lane/8 == 1 ? 96 + 4*lane : 4*lane", 4, Op::load, Arch::evergreen).cycles, 5);
  EXPECT_EQ(cost("16*lane", 16, Op::store, Arch::evergreen).cycles, 16);
  EXPECT_EQ(cost("4*lane", 4, Op::load, Arch::cdna4).cycles, 1);
  EXPECT_EQ(cost("16*lane", 16, Op::load, Arch::cdna4).cycles, 4);
  const std::string lanes_0_and_20 = "lane == 0 ? 0 : lane == 20 ? 256 : -1";
  EXPECT_EQ(cost(lanes_0_and_20, 16, Op::load, Arch::rdna3).excess(), 1);
  EXPECT_EQ(cost(lanes_0_and_20, 16, Op::load, Arch::cdna4).excess(), 1);
  EXPECT_EQ(cost(lanes_0_and_20, 16, Op::load, Arch::rdna4).excess(), 0);
}

TEST(Cost, RefusesWhatIsNotKnownOrCannotRun) {
  EXPECT_REJECTED(cost("0", 8, Op::load, Arch::gcn), "8-byte loads is not known");
  EXPECT_REJECTED(cost("0", 4, Op::store, Arch::cdna3), "4-byte stores is not known");
  EXPECT_REJECTED(cost("0", 2, Op::load, Arch::rdna3), "not known");
  EXPECT_REJECTED(cost("0", 4, Op::load, Arch::rdna3, Space::global), "not known");
  EXPECT_REJECTED(cost("0", 16, Op::ldmatrix_x1, Arch::cdna3), "NVIDIA instruction");
  EXPECT_REJECTED(cost("2*lane"), "lane 1 is misaligned");
  EXPECT_REJECTED(cost("lane == 9 ? -1 : 0", 16, Op::ldmatrix_x2), "lane 9 is off");
  EXPECT_REJECTED(cost("0", 4, Op::ldmatrix_x2), "rows of 16 bytes");
}

// The rules read literally, byte by byte.
int count_slowly(const Request& request) {
  const auto bytes_of = [&](LaneMask lanes, auto visit) {
    for_each_lane(lanes & request.active, [&](int lane) {
      for (int i = 0; i < request.width; ++i) visit(lane, request.address[lane] + i);
    });
  };
  if (request.space != Space::shared) {
    std::set<uint64_t> sectors;
    bytes_of(request.active, [&](int lane, uint64_t byte) {
      sectors.insert((request.space == Space::local ? (byte / 4 * 32 + lane) * 4 : byte) / 32);
    });
    return sectors.size();
  }
  size_t wavefronts = 0;
  for (const LaneMask group : lane_groups_of(request, Arch::nvidia).lanes) {
    std::array<std::set<uint64_t>, 32> banks;
    bytes_of(group, [&](int, uint64_t byte) { banks[byte / 4 % 32].insert(byte / 4); });
    wavefronts += std::ranges::max_element(banks, {}, &std::set<uint64_t>::size)->size();
  }
  return wavefronts;
}

TEST(Cost, RandomRequestsFollowTheRulesWhereverTheyLie) {
  std::mt19937_64 random(1);
  for (int trial = 0; trial < 3000; ++trial) {
    const int width = 1 << random() % 5;
    const uint64_t values = 1 << random() % 12;
    const uint64_t one_off_in = 2 << random() % 8;
    Request request = make_request(Space(random() % 3), Op(random() % 2), width, [&](int) -> int64_t {
      return random() % one_off_in == 0 ? -1 : random() % values * width;
    });
    if (trial % 4 == 0) std::sort(request.address.begin(), request.address.begin() + 32);
    const Cost before = cost_of(request);
    ASSERT_EQ(before.count, count_slowly(request)) << trial;
    ASSERT_GE(before.excess(), 0) << trial;

    const uint64_t shift = 128 * (random() >> 16);
    for (uint64_t& address : request.address) address += shift;
    const Cost after = cost_of(request);
    ASSERT_EQ(std::tuple(after.count, after.ideal, after.cycles),
              std::tuple(before.count, before.ideal, before.cycles));
  }
}

}  // namespace
}  // namespace gpumem::model
